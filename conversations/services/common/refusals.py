"""Why a request was turned down. Each interface presents a Refusal in its own way."""

from typing import Any, NotRequired

from django.utils.translation import gettext as _
from typing_extensions import TypedDict


class ErrorJson(TypedDict):
    code: str
    message: str
    field: NotRequired[str]


class Failure(TypedDict):
    error: ErrorJson


class Refusal(Exception):
    """A rule or a conflict."""

    status = 409

    def __init__(self, code: str, message: str, *, field: str | None = None, **details: Any) -> None:
        super().__init__(message)
        self.code, self.message, self.field, self.details = code, message, field, details

    def as_json(self) -> Failure:
        details: Any = {"field": self.field, **self.details} if self.field else self.details
        return {"error": {"code": self.code, "message": self.message, **details}}


class Invalid(Refusal):
    status = 400

    def __init__(self, field: str, message: str, *, code: str = "invalid") -> None:
        super().__init__(code, message, field=field)


class Forbidden(Refusal):
    status = 403

    def __init__(self, message: str) -> None:
        super().__init__("forbidden", message)


class NotFound(Refusal):
    """Also what another tenant's id gets."""

    status = 404

    def __init__(self, message: str, *, field: str | None = None, code: str = "not_found") -> None:
        super().__init__(code, message, field=field)


class TooLarge(Invalid):
    status = 413

    def __init__(self, field: str, message: str) -> None:
        super().__init__(field, message, code="too_large")


class MetaFailed(Refusal):
    """A call to Meta that the request had to wait for."""

    status = 502

    def __init__(self, message: str) -> None:
        super().__init__("meta_failed", message)


class StorageFailed(Refusal):
    status = 503

    def __init__(self) -> None:
        super().__init__("storage_failed", _("The file storage does not answer. Try again shortly."))


def too_long(field: str, text: str, limit: int) -> Invalid:
    words = _("%(name)s has %(length)d characters; the limit is %(limit)d.")
    return Invalid(field, words % {"name": field, "length": len(text), "limit": limit})


def missing(field: str) -> Invalid:
    return Invalid(field, _("%s is required.") % field)

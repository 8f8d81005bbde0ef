"""The fields of each control request. Unknown ones are refused, so that a typo cannot weaken a test."""

import json
from collections.abc import Collection
from functools import cache
from typing import Annotated, Any, Literal, NotRequired, Required

from aiohttp import web
from pydantic import Field, TypeAdapter, ValidationError, with_config
from typing_extensions import TypedDict  # Pydantic takes the standard one only from Python 3.12.

from conversations.sandbox.errors import ControlError
from conversations.sandbox.faults import MEDIA_FAULTS, SEND_FAULTS
from conversations.sandbox.graph.accounts import TIERS
from conversations.sandbox.state import Json

NonEmpty = Annotated[str, Field(min_length=1)]
Seconds = Annotated[float, Field(ge=0, le=3600)]
Probability = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[int, Field(ge=1, le=10**9)]


@with_config(extra="forbid")
class _Fields(TypedDict):
    pass


class NumberFields(_Fields, total=False):
    waba_id: NonEmpty
    access_token: NonEmpty
    app_secret: NonEmpty
    display_phone_number: NonEmpty
    verified_name: NonEmpty
    webhook_url: Annotated[str, Field(pattern=r"^$|^https?://[^/\s]")] | None
    throughput: Annotated[float, Field(ge=0.01, le=10**9)]
    messaging_limit: Literal[*TIERS, *TIERS.values(), "TIER_UNLIMITED"]  # type: ignore[valid-type]


class _CustomerFields(_Fields, total=False):
    phone: NonEmpty | None
    user_id: NonEmpty | None


class WriteFields(_CustomerFields, total=False):
    name: str | None
    username: str | None
    text: str | None
    message: Json | None
    timestamp: Annotated[float, Field(ge=0, le=10**11)] | None
    hide_phone: bool | None


class FaultFields(_Fields, total=False):
    phone_number_id: NonEmpty | None
    to: NonEmpty | None
    count: Positive | None
    probability: Probability
    code: Positive
    http_status: Annotated[int, Field(ge=400, le=599)]
    seconds: Seconds
    receipts: bool
    delivered: bool


class ConfigFields(_Fields, total=False):
    latency: Seconds
    receipts: list[Literal["sent", "delivered", "read", "played"]]
    receipt_delay: Seconds
    repeat_receipts: Probability
    shuffle_receipts: bool
    seed: Annotated[int, Field(ge=0, le=2**63)]
    enforce_throughput: bool
    enforce_pair_limit: bool
    enforce_window: bool
    window_error: Literal["receipt", "answer"]
    template_page_size: Annotated[int, Field(ge=1, le=10_000)]
    template_review: Literal["approve", "reject", "manual"]


@with_config(extra="allow")
class _Component(TypedDict, total=False):
    type: Required[str]
    text: str
    format: str
    buttons: list["_Component"]


@with_config(extra="allow")
class _Template(TypedDict, total=False):
    name: Required[str]
    language: Required[str]
    status: str
    category: str
    components: list[_Component]


class AddNumber(NumberFields):
    phone_number_id: NonEmpty


class Write(WriteFields):
    phone_number_id: NonEmpty


class AgeWindow(_CustomerFields):
    phone_number_id: NonEmpty
    hours: NotRequired[Annotated[float, Field(ge=0, le=10**6)]]


class AddFault(FaultFields):
    kind: Literal[*SEND_FAULTS, *MEDIA_FAULTS]  # type: ignore[valid-type]


class SetTemplates(_Fields):
    waba_id: NonEmpty
    templates: list[_Template]


class SetTemplateStatus(_Fields):
    waba_id: NonEmpty
    name: NonEmpty
    status: NonEmpty
    language: NotRequired[NonEmpty]
    reason: NotRequired[NonEmpty]


class PostWebhook(_Fields):
    phone_number_id: NonEmpty
    field: NonEmpty
    value: Any


_adapter = cache(TypeAdapter)


async def read(request: web.Request, fields: type, nullable: Collection[str] = ()) -> Json:
    """Returns the request's fields. A null counts as absent, unless its field is `nullable`."""
    try:
        # Unlike orjson this takes lone surrogates, which a test may want a customer to send.
        body = json.loads(await request.read())
    except ValueError:
        body = None
    if not isinstance(body, dict):
        raise ControlError("The body must be a JSON object.")
    optional = fields.__annotations__.keys() - nullable
    given = {key: value for key, value in body.items() if value is not None or key not in optional}
    try:
        _adapter(fields).validate_python(given, strict=True)
    except ValidationError as error:
        first = error.errors()[0]
        raise ControlError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}.") from None
    return given

"""How a view describes itself for the OpenAPI document."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from drf_spectacular.openapi import AutoSchema
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse, extend_schema

from conversations.api.known_names import KnownNames
from conversations.api.schemas.common import Failure

MULTIPART = "multipart/form-data"
CSV = {(200, "text/csv"): OpenApiTypes.STR}
_FAILURES = {
    400: "Bad input.",
    401: "No valid key.",
    403: "The key lacks a scope or a tool.",
    404: "No such thing in this tenant.",
    409: "A rule or a conflict.",
    413: "Too large.",
    429: "Past the rate limit; see Retry-After.",
}
_IDEMPOTENCY_KEY = OpenApiParameter(
    "Idempotency-Key",
    {"type": "string", "maxLength": 255},
    OpenApiParameter.HEADER,
    description="The same key gives the first answer again, with `duplicate: true`.",
)


class Inputs(NamedTuple):
    """What `ApiView` checks a request against."""

    query: KnownNames
    body: KnownNames
    is_form: bool


def documented(
    summary: str,
    answer: Any,
    status: int = 200,
    *,
    query: Any = None,
    body: Any = None,
    idempotent: bool = False,
    also: dict[Any, Any] | None = None,
) -> Callable[[Any], Any]:
    """Describes a view's method, with its docstring.

    A request may use only the names in `query` and `body`. Services validate their values.
    """
    failures = {code: OpenApiResponse(Failure, meaning) for code, meaning in _FAILURES.items()}
    describe = extend_schema(
        summary=summary,
        operation_id=re.sub(r"\W+", "_", re.sub(r"\b(an?|the) ", "", summary.lower())),
        parameters=[*([query] if query else []), *([_IDEMPOTENCY_KEY] if idempotent else [])],
        request=body,
        responses={**({status: answer} if answer or status == 204 else {}), **failures, **(also or {})},
    )
    form = body[MULTIPART] if isinstance(body, dict) else None
    inputs = Inputs(KnownNames(query and query()), KnownNames(body and (form or body)()), bool(form))
    if idempotent and "idempotency_key" not in inputs.body.names:
        inputs.body.names.append("idempotency_key")

    def decorate(method: Any) -> Any:
        method.inputs = inputs
        return describe(method)

    return decorate


class ApiSchema(AutoSchema):
    def get_override_parameters(self) -> list[Any]:
        uuid = {"type": "string", "format": "uuid"}
        return [
            OpenApiParameter(name, uuid, OpenApiParameter.PATH) for name in re.findall(r"{(\w+)}", self.path)
        ]

    def get_description(self) -> str:
        need = self.view.needs[self.method]
        needs = "Scope: " + " or ".join(f"`{scope}`" for scope in need.scopes)
        tool = f". Tool: `{need.tool}`" if need.tool else ""
        return f"{getattr(self.view, self.method.lower()).__doc__ or ''}\n\n{needs}{tool}.".strip()

    def get_auth(self) -> list[Any]:
        return [{"bearer": []}, {"header": []}]

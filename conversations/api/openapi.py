"""Describes each operation to drf-spectacular, from its declared types."""

import re
from typing import Any, get_args

from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import ResolvedComponent
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiExample, OpenApiParameter, OpenApiResponse
from pydantic import TypeAdapter
from pydantic.json_schema import JsonSchemaMode
from typing_extensions import is_typeddict

from conversations.api.operations import Nothing, Operation
from conversations.services.common.refusals import Failure
from conversations.services.common.schemas import Schema, SchemaGenerator, adapter, json_schema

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


class ApiSchema(AutoSchema):
    @property
    def _declared(self) -> Operation:
        return getattr(self.view, self.method.lower()).operation

    def get_operation(self, *args: Any) -> Any:
        described = super().get_operation(*args)
        if described and "required" in json_schema(self._declared.body):
            described["requestBody"]["required"] = True
        return described

    def get_summary(self) -> str:
        return self._declared.summary

    def get_operation_id(self) -> str:
        return re.sub(r"\W+", "_", re.sub(r"\b(an?|the) ", "", self.get_summary().lower()))

    def get_description(self) -> str:
        need = self.view.needs[self.method]
        needs = "Scope: " + " or ".join(f"`{scope}`" for scope in need.scopes)
        tool = f". Tool: `{need.tool}`" if need.tool else ""
        return f"{getattr(self.view, self.method.lower()).__doc__ or ''}\n\n{needs}{tool}.".strip()

    def get_auth(self) -> list[Any]:
        return [{"bearer": []}, {"header": []}]

    def get_override_parameters(self) -> list[Any]:
        path_names, query = re.findall(r"{(\w+)}", self.path), json_schema(self._declared.query)
        parameters = [OpenApiParameter(name, OpenApiTypes.UUID, "path") for name in path_names]
        for name, schema in query["properties"].items():
            is_required = name in query.get("required", ())
            parameters.append(
                OpenApiParameter(name, schema, "query", is_required, schema.get("description", ""))
            )
        if self._declared.is_idempotent:
            key = json_schema(self._declared.body)["properties"]["idempotency_key"]
            meaning = "The same key gives the first answer again, with `duplicate: true`."
            parameters.append(OpenApiParameter("Idempotency-Key", key, "header", description=meaning))
        return parameters

    def get_request_serializer(self) -> Any:
        if self._declared.body is Nothing:
            return None
        media_type = "multipart/form-data" if self._declared.takes_file else "application/json"
        return {media_type: self._reference(self._declared.body, "validation")}

    def get_examples(self) -> list[OpenApiExample]:
        example = self._declared.example
        return [OpenApiExample("Example", example, request_only=True)] if example else []

    def get_response_serializers(self) -> Any:
        declared, failure = self._declared, self._reference(Failure, "serialization")
        responses: dict[Any, Any] = {204: None} if declared.answer is type(None) else {}
        for answer in filter(is_typeddict, get_args(declared.answer) or [declared.answer]):
            responses[declared.status] = self._reference(answer, "serialization")
        for code, response in (_FAILURES | declared.more_responses).items():
            responses[code] = OpenApiResponse(failure, response) if isinstance(response, str) else response
        return responses

    def _reference(self, kind: Any, mode: JsonSchemaMode) -> Schema:
        """Registers the type, and those inside it, as components of the document."""
        references, document = TypeAdapter.json_schemas(
            [(kind, mode, adapter(kind))],
            ref_template="#/components/schemas/{model}",
            schema_generator=SchemaGenerator,
        )
        for name, schema in document["$defs"].items():
            self.registry.register_on_missing(ResolvedComponent(name, ResolvedComponent.SCHEMA, schema, name))
        return references[kind, mode]

from typing import Any

from drf_spectacular.utils import OpenApiExample, extend_schema_field, extend_schema_serializer
from rest_framework import serializers as s


def example(**body: Any) -> Any:
    """What the reference page offers to send."""
    return extend_schema_serializer(examples=[OpenApiExample("Example", body, request_only=True)])


def text(limit: int | None = None, about: str | None = None) -> s.CharField:
    """An optional text of a request."""
    return s.CharField(required=False, max_length=limit, help_text=about)


def limit(default: int, highest: int) -> s.IntegerField:
    return s.IntegerField(min_value=1, max_value=highest, default=default)


def cursor() -> s.CharField:
    return text(200, "An earlier `next_cursor`.")


def template_values() -> Any:
    strings = {"type": "string"}
    schema = {
        "oneOf": [{"type": "array", "items": strings}, {"type": "object", "additionalProperties": strings}]
    }
    field = s.JSONField(required=False, help_text="A list (header, body, buttons), or an object by name.")
    return extend_schema_field(schema)(field)


class Page(s.Serializer):
    next_cursor = s.CharField(allow_null=True)


class Error(s.Serializer):
    code = s.CharField()
    message = s.CharField()
    field = s.CharField(required=False)


class Failure(s.Serializer):
    error = Error()


class SendError(s.Serializer):
    code = s.CharField()
    message = s.CharField()
    meta_code = s.IntegerField(required=False)
    detail = s.CharField(required=False)

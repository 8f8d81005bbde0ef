"""Turns the declared type of a request or an answer into its validator and its JSON Schema."""

from collections.abc import Iterable
from dataclasses import dataclass, is_dataclass
from functools import cache
from typing import Any

from pydantic import ConfigDict, GetCoreSchemaHandler, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode
from pydantic_core import core_schema
from typing_extensions import is_typeddict

Schema = dict[str, Any]
CONFIG = ConfigDict(coerce_numbers_to_str=True, use_attribute_docstrings=True)


@dataclass(unsafe_hash=True)
class OneOf:
    """Annotates text that is one of these lower-case choices. A request may give it in any case."""

    choices: tuple[str, ...]

    def __init__(self, choices: Iterable[str]) -> None:
        self.choices = tuple(map(str, choices))

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> Any:
        literal = core_schema.literal_schema(list(self.choices))
        return core_schema.no_info_before_validator_function(lambda given: str(given).lower(), literal)


class SchemaGenerator(GenerateJsonSchema):
    """Requests use pydantic's "validation" mode, and answers its "serialization" mode."""

    def nullable_schema(self, schema: core_schema.NullableSchema) -> Schema:
        # In a request, null only means that the field is absent.
        is_request = self.mode == "validation"
        return self.generate_inner(schema["schema"]) if is_request else super().nullable_schema(schema)

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> Schema:
        has_default = schema.get("default") not in (None, "")
        return super().default_schema(schema) if has_default else self.generate_inner(schema["schema"])

    def dataclass_schema(self, schema: core_schema.DataclassSchema) -> Schema:
        return {**super().dataclass_schema(schema), "additionalProperties": False}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def normalize_name(self, name: str) -> str:
        return super().normalize_name(name).removesuffix("Json")


@cache
def adapter(kind: Any) -> TypeAdapter[Any]:
    has_own_config = is_dataclass(kind) or is_typeddict(kind)
    return TypeAdapter(kind, config=None if has_own_config else CONFIG)


@cache
def json_schema(kind: Any, mode: JsonSchemaMode = "validation") -> Schema:
    """The schema stands alone: each reference is replaced by its definition."""
    schema = adapter(kind).json_schema(mode=mode, schema_generator=SchemaGenerator)
    definitions = schema.pop("$defs", {})

    def inline(node: Any) -> Any:
        if isinstance(node, list):
            return [inline(item) for item in node]
        if not isinstance(node, dict):
            return node
        if "$ref" in node:
            return inline(definitions[node["$ref"].rpartition("/")[2]])
        return {key: inline(value) for key, value in node.items()}

    return inline(schema)

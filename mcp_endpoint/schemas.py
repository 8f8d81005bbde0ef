"""Builds a tool's schemas from the declared types of its request and its answer."""

from typing import Any

from conversations.services.common.schemas import Schema, json_schema

_KEYWORDS = ("type", "minimum", "maximum", "required")


def input_schema(fields: Any, descriptions: dict[str, str]) -> Schema:
    """Offers the fields that are described. Each has one plain type, as some clients take no other."""
    declared = {"id": {"type": "string"}, **(json_schema(fields)["properties"] if fields else {})}
    properties = {}
    for name, description in descriptions.items():
        schema = declared[name].get("anyOf", [declared[name]])[0]
        if name == "limit":
            description = description.format(**schema)
        choices = {"enum": schema["enum"]} if "enum" in schema else {}
        properties[name] = {**_basic(schema), **choices, "description": description}
    return {
        "type": "object",
        "properties": properties,
        **({"required": ["id"]} if "id" in properties else {}),
    }


def output_schema(answer: Any) -> Schema:
    """Clients check answers against it, so it allows further fields, and further choices in a field."""
    schema = _basic(json_schema(answer, "serialization"))
    schema["properties"]["ignored_arguments"] = {"type": "array", "items": {"type": "string"}}
    return schema


def _basic(schema: Schema) -> Schema:
    """Keeps the keywords that every client understands, which also keeps a model's prompt short."""
    kept = {keyword: schema[keyword] for keyword in _KEYWORDS if keyword in schema}
    if "properties" in schema:
        kept["properties"] = {name: _basic(inner) for name, inner in schema["properties"].items()}
    if "items" in schema:
        kept["items"] = _basic(schema["items"])
    if "anyOf" in schema:
        kept["anyOf"] = [_basic(inner) for inner in schema["anyOf"]]
    return kept

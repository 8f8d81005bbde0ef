"""Validates requests as real clients send them, from JSON, a query string or a form.

A request is a dataclass that extends `Input`. That one declaration validates it, words its errors, and
describes it in the OpenAPI document and to MCP clients:

    @dataclass(frozen=True)
    class ThingQuery(Input):
        name: Annotated[str, MaxLen(200)] = ""

A docstring under a field is its description.
Null, "" and "null" mean that a field is absent. A number may come as text, and text as a number.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from typing import Annotated, Any, ClassVar, Self, TypeVar

from annotated_types import Ge, GroupedMetadata, Le, MaxLen
from django.core.files import File
from django.utils.translation import gettext as _
from pydantic import (
    BeforeValidator,
    Field,
    InstanceOf,
    PlainValidator,
    ValidationError,
    ValidationInfo,
    WithJsonSchema,
    model_validator,
)
from typing_extensions import TypeForm

from conversations.services.common.input_errors import explain
from conversations.services.common.refusals import Invalid
from conversations.services.common.schemas import CONFIG, adapter, json_schema
from conversations.text import clean, load_json

T = TypeVar("T")


class Input:
    __pydantic_config__ = CONFIG
    verbatim: ClassVar[tuple[str, ...]] = ()  # These fields hold a person's text, which is not trimmed.

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Self:
        """Raises Invalid for the first field that is wrong. Unknown names are ignored."""
        return _validate(cls, dict(given.items()))

    @classmethod
    def prepare(cls, given: Any) -> dict[str, Any]:
        """Returns the fields that are present, before they are validated."""
        tidied = ((name, tidy(value, verbatim=name in cls.verbatim)) for name, value in given.items())
        return {name: value for name, value in tidied if value is not None}

    @model_validator(mode="before")
    @classmethod
    def _call_prepare(cls, given: Any) -> dict[str, Any]:
        return cls.prepare(given)


def read(given: Mapping[str, Any], name: str, kind: TypeForm[T]) -> T:
    """Validates a single field, such as an id in a path. It is required unless `kind` allows None."""
    return _validate(kind, tidy(given.get(name)), name)


def tidy(value: Any, *, verbatim: bool = False) -> Any:
    """Returns None for what clients send in place of a field that they leave out."""
    if isinstance(value, str):
        text = clean(value) if verbatim else clean(value).strip()
        return None if not text.strip() or (text == "null" and not verbatim) else text
    # Some platforms write every number as a float, and the text "17" must not become "17.0".
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _validate(kind: Any, value: Any, name: str = "") -> Any:
    try:
        return adapter(kind).validate_python(value)
    except ValidationError as error:
        raise explain(error.errors()[0], json_schema(kind), name) from None


@dataclass(frozen=True)
class Between(GroupedMetadata):
    """Annotates a number with its inclusive bounds."""

    lowest: float
    highest: float

    def __iter__(self) -> Iterator[object]:
        yield from (Ge(self.lowest), Le(self.highest), BeforeValidator(_refuse_boolean))


def _refuse_boolean(given: Any) -> Any:
    if isinstance(given, bool):
        raise ValueError("not a number")
    return given


def _time(given: Any) -> datetime:
    moment = datetime.fromisoformat(str(given))
    if not moment.tzinfo or not 2000 <= moment.year < 3000:
        raise ValueError("no zone, or out of range")
    return moment


def _day(given: Any) -> date:
    if not 2000 <= (day := date.fromisoformat(str(given))).year < 3000:
        raise ValueError("out of range")
    return day


def from_json_text(given: Any) -> Any:
    """A form, and some MCP clients, can send a list or an object only as JSON text."""
    try:
        return load_json(given) if isinstance(given, str) else given
    except ValueError:
        return given


def _template_values(given: Any, info: ValidationInfo) -> list[str] | dict[str, str]:
    name, values = str(info.field_name), from_json_text(given)

    def text(value: Any) -> str:
        if type(value) not in (str, int, float) or (isinstance(value, float) and not math.isfinite(value)):
            raise Invalid(name, _("%s takes only text.") % name)
        return clean(value) if isinstance(value, str) else str(tidy(value))

    if isinstance(values, list):
        return [text(value) for value in values]
    if isinstance(values, dict):
        return {key: text(value) for key, value in values.items()}
    raise Invalid(name, _('%s must be a list of strings, such as ["Ana", "A-17"].') % name)


Time = Annotated[datetime, PlainValidator(_time, json_schema_input_type=datetime)]
Day = Annotated[date, PlainValidator(_day, json_schema_input_type=date)]
Upload = Annotated[InstanceOf[File], WithJsonSchema({"type": "string", "format": "binary"})]
Cursor = Annotated[str | None, MaxLen(200), Field(description="An earlier `next_cursor`.")]
IdempotencyKey = Annotated[str | None, MaxLen(255)]
UserId = Annotated[int, Between(1, 2**53)]
Values = Annotated[
    list[str] | dict[str, str],
    PlainValidator(_template_values, json_schema_input_type=list[str] | dict[str, str]),
    Field(description="A template's values: a list (header, body, buttons), or an object by name."),
]


@dataclass(frozen=True)
class PageQuery(Input):
    limit: Annotated[int, Between(1, 100)] = 25
    cursor: Cursor = None

"""Which column holds the phone, and where each of the template's values comes from."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any

from annotated_types import MaxLen
from django.utils.translation import gettext as _
from pydantic import Field, PlainValidator

from conversations.models import Campaign, Template
from conversations.services.campaigns.columns import heading_words
from conversations.services.common.inputs import from_json_text, read
from conversations.services.common.refusals import Invalid
from conversations.services.spreadsheets.sheets import cell_at
from conversations.services.spreadsheets.writing import unguarded
from conversations.whatsapp.templates import Layout

Part = int | str  # A column's index, or the same text for everyone
Source = Part | list[Part]
MAX_TEXT = 2000
_EXAMPLE = '{"phone": "Celular", "parameters": {"1": "Nombre"}}'
_COLUMN_IN_TEXT = re.compile(r"\{([^{}]+)\}")


@dataclass(frozen=True)
class Mapping:
    """A None is still to be chosen."""

    phone_column: int | None
    sources: list[Source | None]


def value_names(template: Template) -> list[str]:
    return [parameter.name for parameter in Layout(template.components, template.category).parameters]


def sources_by_name(campaign: Campaign) -> dict[str, Source | None]:
    """Under the names that the template's values had when the columns were mapped."""
    parameters = Layout(campaign.components, campaign.template.category).parameters
    return {p.name: source for p, source in zip(parameters, campaign.sources, strict=False)}


def fits_template(campaign: Campaign) -> bool:
    """False once the template has gained, lost, renamed or reordered a value."""
    names = value_names(campaign.template)
    return list(sources_by_name(campaign)) == names and len(campaign.sources) == len(names)


def is_mapped(campaign: Campaign) -> bool:
    """Whether every row has been checked against columns that fit the template."""
    return campaign.phone_column is not None and not campaign.screening_id and fits_template(campaign)


def values_of(cells: Sequence[str], sources: Sequence[Source]) -> list[str]:
    return [_value(cells, source) for source in sources]


def _value(cells: Sequence[str], source: Source) -> str:
    if isinstance(source, int):
        return unguarded(cell_at(cells, source))
    return source if isinstance(source, str) else "".join(values_of(cells, source))


def source_json(headings: list[str], source: Source | None) -> Any:
    """As the `mapping` argument gives it."""
    if isinstance(source, list):
        parts = (part if isinstance(part, str) else f"{{{column_name(headings, part)}}}" for part in source)
        return {"text": "".join(parts)}
    return headings[source] if isinstance(source, int) else {"value": source}


def column_name(headings: list[str], column: int) -> str:
    """What stands for it between braces: its heading if that is unambiguous, else its number."""
    with suppress(Invalid):
        if _joined(headings, f"{{{headings[column]}}}") == [column]:
            return headings[column]
    return str(column + 1)


def _mapping_field(given: Any) -> dict[str, Any]:
    given = from_json_text(given or {})
    if not isinstance(given, dict) or not isinstance(given.get("parameters", []), list | dict):
        raise Invalid("mapping", _("mapping must be a JSON object, such as %s.") % _EXAMPLE)
    return given


MappingField = Annotated[
    dict[str, Any],
    PlainValidator(_mapping_field, json_schema_input_type=dict[str, Any]),
    Field(description=f"Columns by heading, such as `{_EXAMPLE}`."),
]


def read_wanted(given: MappingField, names: list[str]) -> tuple[Any, dict[str, Any]]:
    """Returns the phone's column, and the source of each value that the mapping names."""
    wanted = given.get("parameters", {})
    if isinstance(wanted, list):
        wanted = {names[i] if i < len(names) else f"#{i + 1}": source for i, source in enumerate(wanted)}
    wanted = wanted | {name: source for name, source in given.items() if name not in ("phone", "parameters")}
    if unknown := [name for name in wanted if name not in names]:
        raise Invalid("mapping", _("Not in the template: %s.") % ", ".join(unknown)[:200])
    return given.get("phone"), wanted


def choose(
    headings: list[str],
    names: list[str],
    phone: Any,
    wanted: dict[str, Any],
    *,
    phone_columns: list[int],
    skipped: Collection[int],
) -> Mapping:
    """What is not asked for goes by name, else in the order of the columns that are not skipped."""
    likeliest = phone_columns[0] if len(phone_columns) == 1 else None
    phone_column = likeliest if phone is None else _column(headings, phone)
    sources = {name: _source(headings, source) for name, source in wanted.items()}
    for name in names:
        spellings = [heading_words(name)]
        if not name[-1].isdecimal():
            spellings.append(heading_words(name.removeprefix("header_")))
        alike = [
            i for words in spellings for i, heading in enumerate(headings) if heading_words(heading) == words
        ]
        if alike:
            sources.setdefault(name, alike[0])
    taken = {phone_column, *phone_columns, *skipped}
    for source in sources.values():
        taken.update(
            part for part in (source if isinstance(source, list) else [source]) if isinstance(part, int)
        )
    free = (column for column, heading in enumerate(headings) if heading and column not in taken)
    return Mapping(phone_column, [sources[name] if name in sources else next(free, None) for name in names])


def whats_missing(mapping: Mapping, headings: list[str], names: list[str]) -> Invalid | None:
    if mapping.phone_column is None:
        words = _("No single column is headed as the phone. Head one Phone, or choose it in the mapping.")
    elif missing := [name for name, source in zip(names, mapping.sources, strict=True) if source is None]:
        words = _("No column is left for these values of the template: %s.") % ", ".join(missing)
    else:
        return None
    return Invalid("mapping", f"{words} {_listing(headings)}", code="mapping_needed")


def _source(headings: list[str], wanted: Any) -> Source:
    if not isinstance(wanted, dict):
        return _column(headings, wanted)
    given = wanted.get("text", wanted.get("value"))
    if (text := read({"mapping": given}, "mapping", Annotated[str | None, MaxLen(MAX_TEXT)])) is None:
        raise Invalid("mapping", _("A fixed value cannot be empty."))
    return _joined(headings, text) if "text" in wanted else text


def _joined(headings: list[str], text: str) -> list[Part]:
    """Reads text with columns in braces, such as "{Fecha} a las {Hora}"."""
    parts: list[Part] = []
    for index, piece in enumerate(_COLUMN_IN_TEXT.split(text)):
        if index % 2:
            is_number = piece.isdecimal() and len(piece) < 4
            parts.append(_column(headings, int(piece) if is_number else piece))
        elif "{" in piece or "}" in piece:
            raise Invalid("mapping", _("Put each column between one pair of braces."))
        elif piece:
            parts.append(piece)
    return parts


def _column(headings: list[str], wanted: Any) -> int:
    """By its heading, or by its number from 1."""
    if type(wanted) is int and 1 <= wanted <= len(headings):
        return wanted - 1
    if isinstance(wanted, str) and (words := heading_words(wanted)):
        found = [column for column, heading in enumerate(headings) if heading_words(heading) == words]
        if len(found) == 1:
            return found[0]
    problem = _("The file has no single column %s.") % str(wanted)[:60]
    raise Invalid("mapping", f"{problem} {_listing(headings)}")


def _listing(headings: list[str]) -> str:
    return _("The columns are: %s.") % ", ".join(filter(None, headings))[:500]

"""Which column holds the phone, and where each of the template's values comes from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from conversations.services.arguments import Arguments
from conversations.services.campaigns.phone_cells import heading_words
from conversations.services.refusals import Invalid
from conversations.services.spreadsheets.writing import unguarded
from conversations.text import load_json

Source = int | str  # A column's index, or the same text for everyone


@dataclass(frozen=True)
class Mapping:
    """A None is still to be chosen."""

    phone_column: int | None
    sources: list[Source | None]


def values_of(cells: Sequence[str], sources: Sequence[Source]) -> list[str]:
    return [source if isinstance(source, str) else unguarded(cell_at(cells, source)) for source in sources]


def cell_at(cells: Sequence[str], column: int) -> str:
    return cells[column] if column < len(cells) else ""


def read_wanted(arguments: Arguments, names: list[str]) -> tuple[Any, dict[str, Any]]:
    """The `mapping` argument: the phone's column, and the sources that it names."""
    given = arguments.raw("mapping") or {}
    try:
        given = load_json(given) if isinstance(given, str) else given
    except ValueError:
        given = None
    if not isinstance(given, dict) or not isinstance(given.get("parameters", []), list | dict):
        example = '{"phone": "Celular", "parameters": {"1": "Nombre"}}'
        raise Invalid("mapping", _("mapping must be a JSON object, such as %s.") % example)
    wanted = given.get("parameters", {})
    if isinstance(wanted, list):
        wanted = {names[i] if i < len(names) else f"#{i + 1}": source for i, source in enumerate(wanted)}
    wanted |= {name: source for name, source in given.items() if name not in ("phone", "parameters")}
    if unknown := [name for name in wanted if name not in names]:
        raise Invalid("mapping", _("Not in the template: %s.") % ", ".join(unknown)[:200])
    return given.get("phone"), wanted


def choose(
    headings: list[str], phone_columns: list[int], names: list[str], phone: Any, wanted: dict[str, Any]
) -> Mapping:
    """What is not asked for goes by name, else in order."""
    likeliest = phone_columns[0] if len(phone_columns) == 1 else None
    phone_column = likeliest if phone is None else _column(headings, phone)
    sources = {name: _source(headings, source) for name, source in wanted.items()}
    for name in names:
        spellings = [heading_words(name), heading_words(name.removeprefix("header_"))][
            : 1 + (not name[-1].isdecimal())
        ]
        alike = [
            i for words in spellings for i, heading in enumerate(headings) if heading_words(heading) == words
        ]
        if alike:
            sources.setdefault(name, alike[0])
    taken = {phone_column, *phone_columns, *sources.values()}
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
    if isinstance(wanted, dict):
        if (text := Arguments({"mapping": wanted.get("value")}).text("mapping", 2000)) is None:
            raise Invalid("mapping", _("A fixed value cannot be empty."))
        return text
    return _column(headings, wanted)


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

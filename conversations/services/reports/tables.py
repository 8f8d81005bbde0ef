"""The one shape of a report, from which its chart, its CSV and its JSON are made."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

from conversations.services.shapes import Json


@dataclass(frozen=True)
class Column:
    key: str
    label: str
    unit: Literal["text", "day", "count", "seconds", "percent", "money"] = "count"
    charted: bool = False


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    note: str
    columns: list[Column]  # The first names each row
    rows: list[list[Any]]
    stacked: bool = False  # The charted columns are parts of a whole

    def with_headings(self) -> Iterator[list[Any]]:
        marks = {"seconds": " (s)", "percent": " (%)"}
        yield [column.label + marks.get(column.unit, "") for column in self.columns]
        yield from self.rows

    def as_json(self) -> Json:
        keys = [column.key for column in self.columns]
        return {
            "name": self.name,
            "rows": [dict(zip(keys, map(_on_wire, row), strict=True)) for row in self.rows],
        }


def _on_wire(value: Any) -> Any:
    return f"{value:f}" if isinstance(value, Decimal) else value

"""The one shape of a report, from which its chart, its CSV and its JSON are made."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Any, Literal, NotRequired

from typing_extensions import TypedDict

from conversations.services.common.representations import Json, about


@dataclass(frozen=True)
class Column:
    key: str
    label: str
    unit: Literal["text", "day", "count", "seconds", "percent", "money", "detail", "campaign"] = "count"
    charted: bool = False


class TableJson(TypedDict):
    name: str
    rows: list[Json]
    total: NotRequired[Annotated[Json, about("In the billing reports, the sum of the rows.")]]


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    note: str
    columns: list[Column]  # The first names each row
    rows: list[list[Any]]
    stacked: bool = False  # The charted columns are parts of a whole
    total: list[Any] | None = (
        None  # A row that sums the others. The CSV leaves it out, so its columns can be summed
    )
    warning: str = ""

    def with_headings(self) -> Iterator[list[Any]]:
        marks = {"seconds": " (s)", "percent": " (%)"}
        yield [column.label + marks.get(column.unit, "") for column in self.columns]
        yield from self.rows

    def as_json(self) -> TableJson:
        keys = [column.key for column in self.columns]

        def named(row: list[Any]) -> Json:
            return dict(zip(keys, map(_json_value, row), strict=True))

        table: TableJson = {"name": self.name, "rows": [named(row) for row in self.rows]}
        if self.total:
            table["total"] = named(self.total)
        return table


def largest_first(rows: list[list[Any]]) -> list[list[Any]]:
    """By their second column, and then by what they show, so that the order is the same each time."""
    return sorted(rows, key=lambda row: (-row[1], list(map(str, row))))


def _json_value(value: Any) -> Any:
    return f"{value:f}" if isinstance(value, Decimal) else value

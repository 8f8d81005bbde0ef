"""A cell that is merged down several rows is stored in the first, and shown beside them all."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from conversations.services.spreadsheets.sheets import Row


class Merge(NamedTuple):
    column: int  # From 0
    first_row: int  # As Excel numbers it
    last_row: int


def fill_down(rows: Iterable[Row], merges: Iterable[Merge]) -> Iterator[Row]:
    """Gives each row the value of the merged cells beside it. An empty row stays left out."""
    starting = defaultdict(list)
    for merge in merges:
        if merge.last_row > merge.first_row:
            starting[merge.first_row].append(merge)
    spans: list[tuple[Merge, str]] = []
    for row in rows:
        spans = [(merge, value) for merge, value in spans if merge.last_row >= row.number]
        for merge, value in spans:
            row.cells.extend([""] * (merge.column + 1 - len(row.cells)))
            row.cells[merge.column] = value
        for merge in starting.get(row.number, ()):
            if merge.column < len(row.cells) and row.cells[merge.column]:
                spans.append((merge, row.cells[merge.column]))
        yield row

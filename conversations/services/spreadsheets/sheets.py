"""The rows and sheets that every file format is read into, and the limits on their size."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from django.utils.translation import gettext as _

from conversations.services.common.refusals import Invalid, Refusal, TooLarge
from conversations.text import clean

MAX_ROWS = 500_000  # Besides the headings
MAX_COLUMNS = 200
MAX_FILE_BYTES = 50 * 1024 * 1024
MAX_UNPACKED_BYTES = 250 * 1024 * 1024


class Row(NamedTuple):
    number: int
    cells: list[str]
    hidden: bool = False
    fields: int = 0  # The number of fields on its line of a CSV file, with the empty ones at the end


@dataclass(frozen=True)
class Sheet:
    name: str
    rows: Callable[[], Iterator[Row]]  # Each call yields the rows that are not empty, from the top.


def trimmed(cells: list[str]) -> list[str]:
    """Removes spaces, the NUL padding of fixed-width exports, and empty cells at the end."""
    cells = [clean(cell.replace("\0", "")).strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    if len(cells) > MAX_COLUMNS:
        raise too_large(_("The file has more than %d columns.") % MAX_COLUMNS)
    return cells


def cell_at(cells: Sequence[str], column: int) -> str:
    return cells[column] if column < len(cells) else ""


def column_letter(index: int) -> str:
    from openpyxl.utils import get_column_letter  # It is large, and most processes never need it.

    return get_column_letter(index + 1)


def check_row_count(rows_with_headings: int) -> None:
    if rows_with_headings > MAX_ROWS + 1:
        raise too_large(_("The file has more than %d rows. Split it into several campaigns.") % MAX_ROWS)


def too_large(message: str) -> Refusal:
    return TooLarge("file", message)


def unreadable(message: str) -> Refusal:
    return Invalid("file", message, code="unreadable_file")


@contextmanager
def refuse_if_damaged() -> Iterator[None]:
    """A damaged workbook fails in the libraries with any kind of exception."""
    try:
        yield
    except Refusal:
        raise
    except Exception:
        message = _(
            "This workbook is damaged, has a password, or is not Excel's. Save it as .xlsx or CSV, "
            "with no password."
        )
        raise unreadable(message) from None

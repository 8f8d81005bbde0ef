"""Finds the list of recipients in an uploaded file: its sheet, its headings and its rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import IO

from babel import Locale
from django.utils.translation import gettext as _

from conversations.services.campaigns.columns import VAGUE, Column, heading_rank, heading_words
from conversations.services.campaigns.phone_cells import looks_like_phone
from conversations.services.common.refusals import Invalid
from conversations.services.spreadsheets import sheets
from conversations.services.spreadsheets.sheets import Row, Sheet, cell_at

SAMPLE_ROWS = 50
# A download puts cells past the last heading under this one, so that their row is rejected until it is fixed.
SURPLUS_HEADING = "surplus_value"


@dataclass(frozen=True)
class Table:
    sheet: Sheet
    heading_row: Row  # Numbered 0 when the file has no headings; its columns are then A, B, C
    has_phones: bool  # Whether a heading names a column of phones
    sample: list[Row]  # The first rows under the headings

    def rows(self) -> Iterator[Row]:
        for count, row in enumerate(self.sheet.rows(), start=1):
            sheets.check_row_count(count)
            if row.number > self.heading_row.number:
                yield row

    @property
    def headings(self) -> list[str]:
        return self.heading_row.cells

    @property
    def columns(self) -> list[Column]:
        return [
            Column(index, heading, [cell for row in self.sample if (cell := cell_at(row.cells, index))])
            for index, heading in enumerate(self.headings)
        ]

    @cached_property
    def _surplus_columns(self) -> list[int]:
        return [index for index, heading in enumerate(self.headings) if heading == SURPLUS_HEADING]

    def is_shifted(self, row: Row) -> bool:
        """Whether a stray separator gave the row more cells than there are headings.

        A note in a column with no heading does not count, since Excel then pads the heading's line too.
        """
        if any(cell_at(row.cells, column) for column in self._surplus_columns):
            return True
        return row.fields > self.heading_row.fields and len(row.cells) > len(self.headings)


def find_table(
    file: IO[bytes], locale: Locale, *, sheet_name: str | None = None, phone_heading: str = ""
) -> Table:
    found = _open(file, locale)
    if sheet_name and found and found[0].name:
        names = ", ".join(sheet.name for sheet in found)
        if not (found := [sheet for sheet in found if sheet.name.casefold() == sheet_name.casefold()]):
            raise Invalid("sheet", _("The workbook has no such sheet. Its sheets are: %s.") % names)
    tables = [table for sheet in found if (table := _table_of(sheet, phone_heading))]
    if not tables:
        raise sheets.unreadable(_("The file has no rows to send to."))
    lists = [table for table in tables if table.has_phones]
    if len(lists) > 1:
        names = ", ".join(table.sheet.name for table in lists)
        raise Invalid("sheet", _("Several sheets hold phones: %s. Name the sheet to use.") % names)
    return (lists or tables)[0]


def _open(file: IO[bytes], locale: Locale) -> list[Sheet]:
    """Chooses the reader by the file's first bytes, since its extension is often wrong."""
    data = file.read(sheets.MAX_FILE_BYTES + 1)
    # The readers take over 10 MB, so only a process that is given a file loads them.
    from conversations.services.spreadsheets import delimited, xls, xlsx
    from conversations.services.spreadsheets.cell_formats import CellFormats

    if len(data) > sheets.MAX_FILE_BYTES:
        raise sheets.too_large(_("The file is over %d MB.") % (sheets.MAX_FILE_BYTES >> 20))
    if data.startswith(b"PK\x03\x04"):
        return xlsx.read(data, CellFormats(locale))
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        return xls.read(data, CellFormats(locale))
    return [delimited.read(data, looks_like_phone)]


def _table_of(sheet: Sheet, phone_heading: str) -> Table | None:
    sample = list(islice(sheet.rows(), SAMPLE_ROWS))
    phones = {row.number: {i for i, cell in enumerate(row.cells) if looks_like_phone(cell)} for row in sample}
    named = heading_words(phone_heading)

    def ranks(row: Row) -> list[tuple[bool, int]]:
        """Ranks each cell as a phone heading: whether phones lie below it, then how clearly it names them."""
        below = {column for number, columns in phones.items() if number > row.number for column in columns}
        scores = [100 if named and heading_words(cell) == named else heading_rank(cell) for cell in row.cells]
        return [
            (column in below, rank) if rank > VAGUE or (column in below and rank) else (False, 0)
            for column, rank in enumerate(scores)
        ]

    # A title may mention phones too, but it has fewer cells than the headings, or a lower rank.
    above: list[Row] = []
    narrowest = 2 if any(_width(row) > 1 for row in sample) else 1  # The fewest cells in a data row
    for row in sample:
        if not phones[row.number]:
            above.append(row)
        elif _width(row) >= narrowest and any(max(ranks(earlier))[0] for earlier in above):
            break
    candidates = [row for row in above if max(ranks(row))[1]]
    if not candidates:
        first_phone = min((number for number, columns in phones.items() if columns), default=None)
        candidates = [row for row in above if first_phone is None or row.number < first_phone]
    heading = max(
        candidates, key=lambda row: (max(ranks(row))[0], _width(row), max(ranks(row))), default=None
    )
    if heading is None:
        letters = [sheets.column_letter(i) for i in range(max((len(row.cells) for row in sample), default=0))]
        return Table(sheet, Row(0, letters), False, sample) if sample else None
    if heading is sample[-1] and len(sample) < SAMPLE_ROWS:
        return None
    below = [row for row in sample if row.number > heading.number]
    return Table(sheet, heading, bool(max(ranks(heading))[1]), below)


def _width(row: Row) -> int:
    return sum(map(bool, row.cells))

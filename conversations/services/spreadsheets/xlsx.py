"""Excel's .xlsx files, with each cell as the sheet shows it.

openpyxl's `load_workbook` refuses a whole file over one fill, font or property that it does not expect,
and its `iter_rows` trusts a sheet's stated size and does not report hidden rows. So only the parts that hold
the cells go through its parsers.
"""

import io
import re
import warnings
from collections.abc import Iterator
from functools import partial
from typing import IO
from zipfile import ZipFile

from django.utils.translation import gettext as _
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format, is_timedelta_format
from openpyxl.utils import range_boundaries
from openpyxl.utils.escape import unescape
from openpyxl.worksheet._reader import WorkSheetParser
from openpyxl.xml.constants import ARC_STYLE
from openpyxl.xml.functions import fromstring

from conversations.services.spreadsheets.cell_formats import CellFormats
from conversations.services.spreadsheets.merged_cells import Merge, fill_down
from conversations.services.spreadsheets.sheets import (
    MAX_UNPACKED_BYTES,
    Row,
    Sheet,
    check_row_count,
    refuse_if_damaged,
    too_large,
    trimmed,
    unreadable,
)

# It warns of each feature that it would lose on saving, and we never save.
warnings.filterwarnings("ignore", module="openpyxl")

_MERGED_RANGE = re.compile(rb"""mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)["']""")


def read(data: bytes, formats: CellFormats) -> list[Sheet]:
    with refuse_if_damaged():
        reader = ExcelReader(io.BytesIO(data), keep_links=False)
        if "content.xml" in reader.valid_files:
            raise unreadable(_("OpenDocument files (.ods) are not read. Save it as .xlsx or CSV."))
        _check_size(reader.archive)
        reader.read_manifest()
        reader.read_strings()
        reader.read_workbook()
        book = _Workbook(reader, formats)
        return [
            Sheet(sheet.name, partial(book.rows, link.target))
            for sheet, link in reader.parser.find_sheets()
            if sheet.state == "visible" and link.target in reader.valid_files
        ]


class _Workbook:
    def __init__(self, reader: ExcelReader, formats: CellFormats) -> None:
        self._reader, self._formats = reader, formats
        self._codes = _format_codes(reader.archive)

    def rows(self, path: str) -> Iterator[Row]:
        with refuse_if_damaged(), self._reader.archive.open(path) as xml:
            merges = list(_merges(xml))  # They are listed after the rows.
            xml.seek(0)
            yield from fill_down(self._stored_rows(xml), merges)

    def _stored_rows(self, xml: IO[bytes]) -> Iterator[Row]:
        show, codes = self._formats.show, self._codes
        parser = WorkSheetParser(
            xml,
            self._reader.shared_strings,
            data_only=True,
            epoch=self._reader.wb.epoch,
            date_formats={style for style, code in codes.items() if is_date_format(code)},
            timedelta_formats={style for style, code in codes.items() if is_timedelta_format(code)},
        )
        for number, found in parser.parse():
            hidden = parser.row_dimensions.pop(str(number), {}).get("hidden") in ("1", "true")
            shown = {
                cell["column"]: unescape(show(cell["value"], codes.get(cell["style_id"], "General")))
                for cell in found
                if cell["value"] is not None
            }
            if cells := trimmed([shown.get(column + 1, "") for column in range(max(shown, default=0))]):
                yield Row(number, cells, hidden)


def _format_codes(archive: ZipFile) -> dict[int, str]:
    """The number format of each cell style."""
    if ARC_STYLE not in archive.namelist():
        return {}
    styles = fromstring(archive.read(ARC_STYLE))
    custom = styles.iterfind("{*}numFmts/{*}numFmt")
    codes = BUILTIN_FORMATS | {int(found.get("numFmtId")): found.get("formatCode") for found in custom}
    return {
        index: codes.get(int(style.get("numFmtId", 0))) or "General"
        for index, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
    }


def _check_size(archive: ZipFile) -> None:
    """Runs before parsing, so that a refusal is quick. zipfile never unpacks more than an entry declares."""
    if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
        message = _("Unpacked, this workbook is over %d MB. Save the sheet as CSV.")
        raise too_large(message % (MAX_UNPACKED_BYTES >> 20))
    for name in archive.namelist():
        if name.startswith("xl/worksheets/"):
            rows = (row for part in _chunks(archive.open(name), b"</row>") for row in part.split(b"</row>"))
            check_row_count(sum(b"</v>" in row or b"</is>" in row for row in rows))


def _merges(xml: IO[bytes]) -> Iterator[Merge]:
    for part in _chunks(xml, b"<"):
        for cells in _MERGED_RANGE.findall(part):
            column, first_row, _last_column, last_row = range_boundaries(cells.decode())
            yield Merge(column - 1, first_row, last_row)


def _chunks(xml: IO[bytes], separator: bytes) -> Iterator[bytes]:
    """Yields about a megabyte at a time, cut at a separator. Searching bytes is far faster than parsing."""
    rest = b""
    while chunk := xml.read(1 << 20):
        part, _separator, rest = (rest[-65536:] + chunk).rpartition(separator)
        yield part

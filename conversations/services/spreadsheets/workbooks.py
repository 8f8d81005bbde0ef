"""Excel's files, with each cell as the sheet shows it."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import cache, partial
from typing import IO, Any

import openpyxl
import xlrd
from django.utils.translation import gettext as _
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.styles.numbers import BUILTIN_FORMATS, is_timedelta_format
from openpyxl.utils.escape import unescape
from openpyxl.worksheet._reader import WorkSheetParser

from conversations.services.refusals import Refusal
from conversations.services.spreadsheets.cell_formats import CellFormats
from conversations.services.spreadsheets.sheets import (
    MAX_UNPACKED_BYTES,
    Row,
    Sheet,
    check_row_count,
    tidy,
    too_large,
    unreadable,
)

# It warns of each feature that it would lose on saving, and we never save.
warnings.filterwarnings("ignore", module="openpyxl")


@contextmanager
def _as_refusal() -> Iterator[None]:
    """A damaged workbook fails in the libraries with any kind of exception."""
    try:
        yield
    except Refusal:
        raise
    except Exception:
        words = _(
            "This workbook is damaged, has a password, or is not Excel's. Save it as .xlsx or CSV, "
            "with no password."
        )
        raise unreadable(words) from None


def read_xlsx(data: bytes, formats: CellFormats) -> list[Sheet]:
    with _as_refusal():
        archive = zipfile.ZipFile(io.BytesIO(data))
        if "content.xml" in archive.namelist():
            raise unreadable(_("OpenDocument files (.ods) are not read. Save it as .xlsx or CSV."))
        _check_size(archive)
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
    visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    return [Sheet(sheet.title, partial(_xlsx_rows, sheet, formats)) for sheet in visible]


def _check_size(archive: zipfile.ZipFile) -> None:
    """Before any parsing, so that the refusal is quick. zipfile never unpacks more than an entry declares."""
    if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
        words = _("Unpacked, this workbook is over %d MB. Save the sheet as CSV.")
        raise too_large(words % (MAX_UNPACKED_BYTES >> 20))
    for name in archive.namelist():
        if name.startswith("xl/worksheets/"):
            check_row_count(_count_filled_rows(archive.open(name)))


def _count_filled_rows(xml: IO[bytes]) -> int:
    count, rest = 0, b""
    while chunk := xml.read(1 << 20):
        *rows, rest = (rest[-65536:] + chunk).split(b"</row>")
        count += sum(b"</v>" in row or b"</is>" in row for row in rows)
    return count


def _xlsx_rows(sheet: Any, formats: CellFormats) -> Iterator[Row]:
    """Through openpyxl's parser: `iter_rows` trusts a sheet's stated size, and tells of no hidden rows."""
    book = sheet.parent
    code_of = cache(lambda style: ReadOnlyCell(sheet, 1, 1, None, style_id=style or 0).number_format)
    with _as_refusal(), sheet._get_source() as source:
        parser = WorkSheetParser(
            source, sheet._shared_strings, True, book.epoch, book._date_formats, book._timedelta_formats
        )
        for number, found in parser.parse():
            hidden = parser.row_dimensions.pop(str(number), {}).get("hidden") in ("1", "true")
            shown = {
                cell["column"]: unescape(formats.show(cell["value"], code_of(cell["style_id"])))
                for cell in found
                if cell["value"] is not None
            }
            if cells := tidy([shown.get(column + 1, "") for column in range(max(shown, default=0))]):
                yield Row(number, cells, hidden)


def read_xls(data: bytes, formats: CellFormats) -> list[Sheet]:
    with _as_refusal():
        book = xlrd.open_workbook(
            file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
    visible = [sheet for sheet in book.sheets() if not sheet.visibility]
    return [Sheet(sheet.name, partial(_xls_rows, sheet, formats)) for sheet in visible]


def _xls_rows(sheet: Any, formats: CellFormats) -> Iterator[Row]:
    book = sheet.book

    def show(cell: Any) -> str:
        key, value = book.xf_list[cell.xf_index].format_key, cell.value
        code = BUILTIN_FORMATS.get(key) or book.format_map[key].format_str
        if cell.ctype in (xlrd.XL_CELL_DATE, xlrd.XL_CELL_NUMBER) and is_timedelta_format(code):
            value = timedelta(days=value)
        elif cell.ctype == xlrd.XL_CELL_DATE:
            value = xlrd.xldate_as_datetime(value, book.datemode)
        elif cell.ctype == xlrd.XL_CELL_BOOLEAN:
            value = bool(value)
        elif cell.ctype == xlrd.XL_CELL_ERROR:
            value = xlrd.error_text_from_code[value]
        return formats.show(value, code)

    with _as_refusal():
        for index, found in enumerate(sheet.get_rows()):
            if cells := tidy([show(cell) for cell in found]):
                yield Row(
                    index + 1, cells, index in sheet.rowinfo_map and bool(sheet.rowinfo_map[index].hidden)
                )

"""Excel's older .xls files, with each cell as the sheet shows it."""

import io
from collections.abc import Iterator
from datetime import timedelta
from functools import partial
from typing import Any

import xlrd
from openpyxl.styles.numbers import BUILTIN_FORMATS, is_timedelta_format

from conversations.services.spreadsheets.cell_formats import CellFormats
from conversations.services.spreadsheets.merged_cells import Merge, fill_down
from conversations.services.spreadsheets.sheets import Row, Sheet, refuse_if_damaged, trimmed


def read(data: bytes, formats: CellFormats) -> list[Sheet]:
    with refuse_if_damaged():
        book = xlrd.open_workbook(
            file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
    visible = [sheet for sheet in book.sheets() if not sheet.visibility]
    return [Sheet(sheet.name, partial(_rows, sheet, formats)) for sheet in visible]


def _rows(sheet: Any, formats: CellFormats) -> Iterator[Row]:
    merges = (Merge(column, top + 1, bottom) for top, bottom, column, _end in sheet.merged_cells)
    return fill_down(_stored_rows(sheet, formats), merges)


def _stored_rows(sheet: Any, formats: CellFormats) -> Iterator[Row]:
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

    with refuse_if_damaged():
        for index, found in enumerate(sheet.get_rows()):
            if cells := trimmed([show(cell) for cell in found]):
                yield Row(
                    index + 1, cells, index in sheet.rowinfo_map and bool(sheet.rowinfo_map[index].hidden)
                )

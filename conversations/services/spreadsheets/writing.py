"""CSV that opens rightly in the Excel of a country, and in which no cell can run as a formula."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import islice
from typing import Any

from babel.numbers import get_decimal_symbol

from conversations.services.spreadsheets import locales

# Also after a separator: an Excel that expects the other one starts a new cell there.
_FORMULA_START = re.compile(r"(?:^\s*|(?<=[,;\t\r\n]))(?=\"*[=+\-@＝＋－＠])")
_DIGITS_THAT_EXCEL_DROPS = re.compile(r"0\d+|\d{12,}")


def as_csv(rows: Iterable[Sequence[Any]], country: str) -> Iterator[bytes]:
    point = get_decimal_symbol(locales.of_country(country))
    yield "".encode("utf-8-sig")  # Without the mark, Excel reads Windows-1252.
    remaining = iter(rows)
    while batch := list(islice(remaining, 1000)):
        text = io.StringIO()
        writer = csv.writer(text, delimiter=";" if point == "," else ",")
        writer.writerows([_cell(value, point) for value in row] for row in batch)
        yield text.getvalue().encode()


def _cell(value: Any, point: str) -> str:
    if isinstance(value, int | float | Decimal):
        return f"{Decimal(str(value)):f}".replace(".", point)
    text = "" if value is None else str(value)
    return f"'{text}" if _DIGITS_THAT_EXCEL_DROPS.fullmatch(text) else _FORMULA_START.sub("'", text)

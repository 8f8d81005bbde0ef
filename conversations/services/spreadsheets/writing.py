"""Writes CSV that opens correctly in a country's Excel, and in which no cell can run as a formula."""

import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import islice
from typing import Any

from babel.numbers import get_decimal_symbol

from conversations.services.spreadsheets import locales

# A formula can also start after a separator, where an Excel that expects that one begins a new cell.
_FORMULA_START = re.compile(r"(?:^\s*|(?<=[,;\t\r\n]))(?=\"*[=+\-@＝＋－＠])")
_NEEDS_QUOTES = re.compile(r'[,;\t"\r\n]')
# Excel would read these as numbers and lose digits, which could turn a phone into somebody else's.
_DIGITS_THAT_EXCEL_DROPS = re.compile(r"0\d+|\d{12,}|\d([.,]\d+)?[Ee]\+?\d+")


def as_csv(rows: Iterable[Sequence[Any]], country: str) -> Iterator[bytes]:
    point = get_decimal_symbol(locales.of_country(country))
    separator = ";" if point == "," else ","
    yield "".encode("utf-8-sig")  # Without the byte order mark, Excel reads Windows-1252.
    remaining = iter(rows)
    while batch := list(islice(remaining, 1000)):
        lines = (separator.join(_quoted(_cell(value, point)) for value in row) + "\r\n" for row in batch)
        yield "".join(lines).encode()


def unguarded(cell: str) -> str:
    """Removes the apostrophe that `as_csv` adds, for an export that is corrected and uploaded again."""
    rest = cell.removeprefix("'")
    is_guarded = rest != cell and (_FORMULA_START.match(rest) or _DIGITS_THAT_EXCEL_DROPS.fullmatch(rest))
    return rest if is_guarded else cell


def _quoted(text: str) -> str:
    """The csv module quotes only for its own separator, but LibreOffice can split at all three at once."""
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _cell(value: Any, point: str) -> str:
    if isinstance(value, int | float | Decimal):
        return f"{Decimal(str(value)):f}".replace(".", point)
    text = "" if value is None else str(value)
    return f"'{text}" if _DIGITS_THAT_EXCEL_DROPS.fullmatch(text) else _FORMULA_START.sub("'", text)

"""CSV files, with whichever separator and encoding they were saved in."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice

import chardet
from django.utils.translation import gettext as _

from conversations.services.spreadsheets.sheets import Row, Sheet, check_row_count, tidy, unreadable

ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
OLD_CODE_PAGES = ("cp850", "mac-roman")  # Excel's "CSV (MS-DOS)" and "CSV (Macintosh)"
# After a letter: their accents that are no text in Windows-1252, and those that are its punctuation.
_OLD_ACCENT = re.compile(
    rb"[A-Za-z][\x81-\x84\x87\x88\x8b\x8d-\x90\xa4\xa5\xb5\xc6]|[a-z][\x9c\xa1-\xa3][a-z]"
)
_ACCENT_OR_PUNCTUATION = re.compile(rb"[A-Za-z][\x80-\xa3]")
SEPARATORS = ";,\t|"
SAMPLE_ROWS = 100
_SEPARATOR_LINE = re.compile(r"sep=(.)\s*")  # Excel obeys it, and does not count it as a row.


def read(data: bytes, is_key_cell: Callable[[str], bool]) -> Sheet:
    """The separator is the one under which most rows have a cell of the kind that the caller is after."""
    encoding = _likeliest(data, ENCODINGS)
    if encoding is None:
        raise unreadable(_("This is not a CSV or Excel file."))
    if codecs.lookup(encoding).name == "cp1252" and _is_in_old_code_page(data):
        raise unreadable(
            _("This file's accents are in a DOS or Mac code page. Save it as CSV UTF-8 or .xlsx.")
        )

    def lines() -> Iterator[str]:
        return io.TextIOWrapper(io.BytesIO(data), encoding, errors="replace", newline="")

    declared = _SEPARATOR_LINE.fullmatch(next(lines(), ""))

    def records(separator: str, *, strict: bool) -> Iterator[list[str]]:
        text = islice(lines(), 1 if declared else 0, None)
        return csv.reader(text, delimiter=separator, skipinitialspace=True, strict=strict)

    def fitness(separator: str) -> tuple[int, int]:
        with suppress(csv.Error):
            sample = list(islice(filter(any, records(separator, strict=False)), SAMPLE_ROWS))
            for width, alike in Counter(map(len, sample)).most_common(1):
                return sum(any(map(is_key_cell, cells)) for cells in sample), alike * (width > 1)
        return 0, 0

    separator = declared[1] if declared and declared[1] in SEPARATORS else max(SEPARATORS, key=fitness)

    def numbered() -> Iterator[tuple[int, list[str]]]:
        number = 0
        try:
            # Strict, since a quote that is left open would swallow the rows after it.
            for number, cells in enumerate(records(separator, strict=True), start=1):
                yield number, cells
        except csv.Error:
            words = _("Row %d has a quotation mark that is not closed, or a cell that is far too long.")
            raise unreadable(words % (number + 1)) from None

    def rows() -> Iterator[Row]:
        return (Row(number, cells, fields=len(raw)) for number, raw in numbered() if (cells := tidy(raw)))

    for count, _record in enumerate((record for record in numbered() if any(record[1])), start=1):
        check_row_count(count)
    return Sheet("", rows)


def _likeliest(data: bytes, encodings: tuple[str, ...]) -> str | None:
    return chardet.detect(data, max_bytes=len(data) or 1, include_encodings=encodings)["encoding"]


def _is_in_old_code_page(data: bytes) -> bool:
    """They are refused, not read: a guess between two code pages can put a wrong name in a message."""
    if _OLD_ACCENT.search(data):
        return True
    likeliest = _ACCENT_OR_PUNCTUATION.search(data) and _likeliest(data, ("cp1252", *OLD_CODE_PAGES))
    return bool(likeliest) and codecs.lookup(str(likeliest)).name in OLD_CODE_PAGES

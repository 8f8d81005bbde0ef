"""CSV files, with whichever separator and encoding they were saved in."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice

import chardet
from django.utils.translation import gettext as _

from conversations.services.spreadsheets.sheets import Row, Sheet, check_row_count, trimmed, unreadable

# With Mac and DOS code pages on this list, chardet misreads 6% of short Windows-1252 files.
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
SEPARATORS = ";,\t|"
SAMPLE_ROWS = 100
_SEPARATOR_LINE = re.compile(r"sep=(.)\s*")  # Excel obeys it, and does not count it as a row.
# Many business systems export a web page, a web archive or XML under the name of an .xls file.
_MARKUP = re.compile(
    rb"\W*(MIME-Version:|<(\?xml|!doctype|!--|html|head|meta|link|style|body|div|span|p|h\d|workbook)\b)"
    rb"|[^\r\n]*<table\b",
    re.IGNORECASE,
)


def read(data: bytes, is_key_cell: Callable[[str], bool]) -> Sheet:
    """Chooses the separator that gives the most rows a key cell, such as a phone.

    csv.Sniffer finds no separator in a file that starts with a title, or that has only one column.
    """
    if _MARKUP.match(data[:1000].replace(b"\0", b"")):  # Without its zero bytes, UTF-16 matches too.
        message = _(
            "This file is a web page or XML, whatever its name. Open it in Excel and save it as .xlsx."
        )
        raise unreadable(message)
    encoding = chardet.detect(data, max_bytes=len(data) or 1, include_encodings=ENCODINGS)["encoding"]
    if encoding is None:
        raise unreadable(
            _("This is not a CSV or Excel file that can be read. Save it as .xlsx or CSV UTF-8.")
        )

    def lines() -> Iterator[str]:
        return io.TextIOWrapper(io.BytesIO(data), encoding, errors="replace", newline="")

    declared = _SEPARATOR_LINE.fullmatch(next(lines(), ""))

    def records(separator: str, *, strict: bool) -> Iterator[list[str]]:
        text = islice(lines(), 1 if declared else 0, None)
        return csv.reader(text, delimiter=separator, skipinitialspace=True, strict=strict)

    def score(separator: str) -> tuple[int, int]:
        with suppress(csv.Error):
            sample = list(islice(filter(any, records(separator, strict=False)), SAMPLE_ROWS))
            for width, alike in Counter(map(len, sample)).most_common(1):
                return sum(any(map(is_key_cell, cells)) for cells in sample), alike * (width > 1)
        return 0, 0

    separator = declared[1] if declared and declared[1] in SEPARATORS else max(SEPARATORS, key=score)

    def numbered() -> Iterator[tuple[int, list[str]]]:
        number = 0
        try:
            # Strict, since a quote that is left open would swallow the rows after it.
            for number, cells in enumerate(records(separator, strict=True), start=1):
                yield number, cells
        except csv.Error:
            message = _("Row %d has a quotation mark that is not closed, or a cell that is far too long.")
            raise unreadable(message % (number + 1)) from None

    def rows() -> Iterator[Row]:
        return (Row(number, cells, fields=len(raw)) for number, raw in numbered() if (cells := trimmed(raw)))

    for count, _record in enumerate((record for record in numbered() if any(record[1])), start=1):
        check_row_count(count)
    return Sheet("", rows)

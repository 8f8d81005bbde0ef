"""Shows a workbook's number or date as the sheet does, by Excel's format codes and Babel's locale data.

openpyxl and xlrd do not apply formats, and the ssf library (0.2.2) raised KeyError on all our test cases.
"""

import re
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any

from babel import Locale
from babel.numbers import get_currency_symbol as currency_symbol
from babel.numbers import get_decimal_symbol, get_group_symbol, get_territory_currencies
from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils.datetime import WINDOWS_EPOCH

UNREADABLE = "#FORMAT!"  # Like Excel's own error values, it keeps its row from being sent.
_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|General|AM/PM|y+|m+|d+|h+|s+|.', re.IGNORECASE | re.DOTALL)
_DIGITS = ("0", "#", "?")
_FULL_PRECISION = Context(prec=400, rounding=ROUND_HALF_UP)
# The low byte of a Windows locale id, as in [$-C0A], is its language.
_LANGUAGES = {0x09: "en", 0x0A: "es", 0x16: "pt"}
_BOOLEANS = {"en": ("FALSE", "TRUE"), "es": ("FALSO", "VERDADERO"), "pt": ("FALSO", "VERDADEIRO")}


class CellFormats:
    def __init__(self, locale: Locale) -> None:
        self._locale = locale
        self._point, self._group = get_decimal_symbol(locale), get_group_symbol(locale)
        self._compiled: dict[tuple[str, bool], Callable[[Any], str]] = {}

    def show(self, value: Any, code: str) -> str:
        if value is None or isinstance(value, str):
            return value or ""
        if isinstance(value, bool):
            return _BOOLEANS.get(self._locale.language, _BOOLEANS["en"])[value]
        is_number = isinstance(value, int | float)
        if (code, is_number) not in self._compiled:
            self._compiled[code, is_number] = self._numbers(code) if is_number else self._dates(code)
        return self._compiled[code, is_number](value)

    def _numbers(self, code: str) -> Callable[[float], str]:
        if code in {BUILTIN_FORMATS[n] for n in (5, 6, 7, 8, 42, 44)}:  # These show the reader's currency.
            for currency in get_territory_currencies(self._locale.territory or "US")[:1]:
                code = code.replace('"$"', f'"{currency_symbol(currency, self._locale)}"')
        sections = _sections(code)
        if re.search(r"\[[<>=]|[?#0]/[?#\d]", code):  # Conditions and fractions
            return lambda value: str(value) if isinstance(value, int) and value > 999_999 else UNREADABLE

        def show(value: float) -> str:
            number = Decimal(value if isinstance(value, int) else f"{value:.15g}")
            index = 1 if number < 0 else 2 if number == 0 else 0
            if index < len(sections):
                return self._number(abs(number), sections[index])
            return "-" * (number < 0) + self._number(abs(number), sections[0])

        return show

    def _number(self, number: Decimal, tokens: list[str]) -> str:
        plain = f"{number:f}".replace(".", self._point)
        places = [index for index, token in enumerate(tokens) if token in _DIGITS]
        if not places:
            return "".join(plain if t.lower() in ("general", "@") else _literal(t) for t in tokens)
        if "E" in tokens and tokens[tokens.index("E") + 1 :][:1] in (["+"], ["-"]):
            return plain  # Nobody means to send 5.94E+11.
        point = tokens.index(".") if "." in tokens else places[-1] + 1
        whole_places, decimal_places = [i for i in places if i < point], [i for i in places if i > point]
        commas = [index for index, token in enumerate(tokens) if token == "," and index > places[0]]
        scale = 2 * tokens.count("%") - 3 * sum(index > places[-1] for index in commas)
        rounded = number.scaleb(scale).quantize(
            Decimal(1).scaleb(-len(decimal_places)), context=_FULL_PRECISION
        )
        whole, _, decimals = f"{rounded:f}".partition(".")
        whole = whole.lstrip("0").zfill(sum(tokens[index] == "0" for index in whole_places))
        decimals = decimals.rstrip("0").ljust(sum(tokens[index] == "0" for index in decimal_places), "0")

        shown = ["" if i in places or i in commas else _literal(token) for i, token in enumerate(tokens)]
        for index, digit in zip(decimal_places, decimals, strict=False):
            shown[index] = digit
        if "." in tokens:
            shown[point] = self._point if decimals else ""
        if whole and any(index < places[-1] for index in commas):
            whole = f"{int(whole):,}".replace(",", self._group)
        else:
            for index in whole_places[:0:-1]:  # From the right, so that a mask like 000-0000 keeps its dash
                whole, shown[index] = whole[:-1], whole[-1:]
        first = whole_places[0] if whole_places else point
        shown[first] = whole + shown[first]
        return "".join(shown)

    def _dates(self, code: str) -> Callable[[Any], str]:
        locale = self._locale
        if tag := re.search(r"\[\$-(?:([0-9A-F]+)\]|([a-z]{2})-)", code, re.IGNORECASE):
            language = tag[2].lower() if tag[2] else _LANGUAGES.get(int(tag[1], 16) & 0xFF)
            locale = Locale(language) if language and language in _LANGUAGES.values() else locale
        if "[$-F800]" in code.upper() or "x-sysdate" in code:  # "Long date", which follows the reader
            return lambda value: locale.date_formats["full"].apply(_as_datetime(value), locale)
        if code in (BUILTIN_FORMATS[14], BUILTIN_FORMATS[22], "General"):  # As does "Short date"
            order = {"M": "m/d/yyyy", "y": "yyyy-mm-dd"}.get(locale.date_formats["short"].pattern[0])
            code = (order or "dd/mm/yyyy") + " h:mm" * (code == BUILTIN_FORMATS[22])
        tokens = _sections(code)[0]
        parts = [_date_part(tokens, index, locale) for index in range(len(tokens))]

        def show(value: Any) -> str:
            moment = _as_datetime(value)
            return "".join([part if isinstance(part, str) else part(moment) for part in parts])

        return show


def _sections(code: str) -> list[list[str]]:
    """The tokens for positive numbers, then for negative ones and zero if the code has them."""
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code or "General"):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return sections[:1] + [section for section in sections[1:3] if "@" not in section]


def _literal(token: str) -> str:
    if len(token) == 1:
        return token
    if token[0] == "[":  # A colour, or a currency as in [$R$-416]
        return token[2:-1].partition("-")[0] if token[1] == "$" else ""
    return {'"': token[1:-1], "\\": token[1:], "_": " ", "*": " "}.get(token[0], token)


def _as_datetime(value: date | time | timedelta) -> datetime:
    if isinstance(value, datetime):
        moment = value
    elif isinstance(value, timedelta):
        moment = WINDOWS_EPOCH + value
    elif isinstance(value, time):
        moment = datetime.combine(WINDOWS_EPOCH, value)
    else:
        moment = datetime.combine(value, time())
    # Excel stores a time as a float, which can be just below the whole second.
    return (moment + timedelta(milliseconds=500)).replace(microsecond=0)


def _date_part(tokens: list[str], index: int, locale: Locale) -> str | Callable[[datetime], str]:
    lowered = [token.lower().strip("[]") for token in tokens]
    token, size = lowered[index], len(lowered[index])

    def units(tokens: list[str]) -> str:
        return "".join(token[0] for token in tokens if re.fullmatch("y+|m+|d+|h+|s+", token))

    if token == "am/pm":
        names = ("a. m.", "p. m.") if locale.language == "es" else ("AM", "PM")
        return lambda moment: names[moment.hour >= 12]
    unit = units([token])
    if not unit:
        return _literal(tokens[index])
    if tokens[index][0] == "[":  # Elapsed time
        length = timedelta(seconds={"h": 3600, "m": 60}.get(unit, 1))
        return lambda moment: str((moment - WINDOWS_EPOCH) // length).zfill(size)
    if unit == "y":
        return lambda moment: str(moment.year)[0 if size > 2 else 2 :]
    if size > 2 and unit in "dm":
        labels = (locale.days if unit == "d" else locale.months)["format"][
            "wide" if size > 3 else "abbreviated"
        ]
        return lambda moment: labels[moment.weekday() if unit == "d" else moment.month].rstrip(".")
    if unit == "h" and "am/pm" in lowered:
        return lambda moment: str(moment.hour % 12 or 12).zfill(size)
    is_minute = units(lowered[:index]).endswith("h") or units(lowered[index + 1 :]).startswith("s")
    name = {"d": "day", "h": "hour", "s": "second", "m": "minute" if is_minute else "month"}[unit]
    return lambda moment: str(getattr(moment, name)).zfill(size)

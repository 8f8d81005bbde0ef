"""Reads a phone from a spreadsheet's cell, which may hold it as a number, or hold several."""

import re
from contextlib import suppress

from django.utils.translation import gettext as _

from conversations.services.common.phones import bare, kind_of, parse_phone
from conversations.services.common.refusals import Invalid

SHORTEST_PHONE = 7  # Digits, with no area code
MOST_GROUPS = 6  # Of digits in one phone, as in +33 6 12 34 56 78
LONGEST_CELL = 150
_AS_TEXT = re.compile(r"""'|="(.*)"$""")  # The two ways to keep Excel from seeing a number
_AS_NUMBER = re.compile(r"(\+?\d{7,}|\d{1,3}([.,])\d{3}(?:\2\d{3})+)(?:(?!\2)[.,]00?)?")
_SCIENTIFIC = re.compile(r"\+?(\d)(?:[.,](\d+))?E\+?(\d{1,2})", re.IGNORECASE)
_DIGIT_RUN = re.compile(r"\+?\(?\d[\d ().\-\u2010-\u2015]*")  # One phone, or several with only spaces between
_DIGIT_GROUP = re.compile(r"\+?\d+")
_ONLY_PHONES = re.compile(r"(?:[\d\W]| (?:[yoe]|ou|or|and) )+", re.IGNORECASE)


def looks_like_phone(cell: str) -> bool:
    text = _unwrapped(cell)
    if re.fullmatch(r"\+?\d{8,32}", bare(text)) or _SCIENTIFIC.fullmatch(text):
        return True
    return bool(_ONLY_PHONES.fullmatch(text)) and len(_long_runs(text)) > 1


def is_mobile(cell: str, country: str) -> bool:
    with suppress(Invalid):
        return kind_of(read_phone(cell, country)) == "mobile"
    return False


def read_phone(cell: str, country: str) -> str:
    """If the cell holds several phones, returns the first mobile, or else the first valid one."""
    text = _unwrapped(cell)
    if not text:
        raise Invalid("phone", _("The phone is empty."))
    if match := _SCIENTIFIC.fullmatch(text):
        text = match[1] + (match[2] or "")
        if len(text) != int(match[3]) + 1:
            message = _("Excel turned this phone into %s and its digits are gone. Type it again as text.")
            raise Invalid("phone", message % cell)
    try:
        return parse_phone(text, country)
    except Invalid:
        found = [phone for run in _long_runs(text) for phone in _split(run, country)]
        # One phone beside other words stays refused, since they may say "wrong number".
        if len(found) < 2 or not (valid := list(filter(None, found))):
            raise
        return next((phone for phone in valid if kind_of(phone) == "mobile"), valid[0])


def _long_runs(text: str) -> list[list[str]]:
    """The groups of digits in each part of the text that is long enough to be a phone."""
    runs = map(_DIGIT_GROUP.findall, _DIGIT_RUN.findall(text) if len(text) <= LONGEST_CELL else [])
    return [groups for groups in runs if _is_long(groups)]


def _is_long(groups: list[str]) -> bool:
    return len("".join(groups).lstrip("+")) >= SHORTEST_PHONE


def _split(groups: list[str], country: str) -> list[str | None]:
    """The phones that these groups of digits spell, with None for one that is not valid."""
    if len(groups) == 1:  # Perhaps two phones with nothing between them
        half, odd = divmod(len(groups[0]), 2)
        halves = [_assigned_phone([part], country) for part in (groups[0][:half], groups[0][half:])]
        if all(halves) and not odd:
            return halves
    # A split must leave, on each side, either nothing or enough for a phone.
    for start in (at for at in range(len(groups)) if not at or _is_long(groups[:at])):
        for end in range(start + 1, min(len(groups), start + MOST_GROUPS) + 1):
            rest = groups[end:]
            if (not rest or _is_long(rest)) and (phone := _assigned_phone(groups[start:end], country)):
                return [*([None] if start else []), phone, *(_split(rest, country) if rest else [])]
    return [None]


def _assigned_phone(groups: list[str], country: str) -> str | None:
    """Stricter than for a cell with one phone, so that a wrong split cannot invent a number."""
    with suppress(Invalid):
        if kind_of(phone := parse_phone("".join(groups), country)) != "unassigned":
            return phone
    return None


def _unwrapped(cell: str) -> str:
    if match := _AS_TEXT.match(cell):
        cell = match[1] or cell[match.end() :]
    if match := _AS_NUMBER.fullmatch(cell):
        return match[1].replace(",", "").replace(".", "")
    return cell

"""What a column is for, by its heading and its first cells."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from conversations.services.campaigns.phone_cells import is_mobile, looks_like_phone
from conversations.text import fold

# The likeliest to be on WhatsApp come last.
_PHONE_WORDS = (
    re.compile(r"(tele?|fono|(tele)?fone|telefono|telf|tlf|tfno|(tele)?phone(number)?|msisdn)s?\d*"),
    re.compile(r"(cel|cell|celular|celulares|cellphone|mobile|mobilephone|movil|moviles|telemovel)\d*"),
    re.compile(r"(whats|whatsapp|wa|wsp|wpp|zap)\d*"),
)
_VAGUE_HEADINGS = ("to", "numero", "numeros", "number", "contacto", "contato", "destinatario", "recipient")
_NUMBER_WORDS = ("n", "no", "nro", "num", "numero", "number")
_LANDLINE_WORDS = ("fijo", "fixo", "convencional", "casa", "home", "landline")
_FILLER = (*_NUMBER_WORDS, *_LANDLINE_WORDS, "de", "do", "del", "app")
_COUNTER_WORDS = (*_NUMBER_WORDS, "id", "item", "ord", "sec", "fila", "linea", "linha", "row")
VAGUE = 1  # The rank of a heading that may or may not mean a phone
PLAIN = 10  # Added to the rank of a heading that says nothing but "phone"


class Column(NamedTuple):
    position: int
    heading: str
    cells: list[str]  # The first few that are not empty


def heading_words(heading: str) -> list[str]:
    return re.findall(r"[^\W_]+", fold(re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", heading)))


def heading_rank(heading: str) -> int:
    """0 when it does not speak of a phone. A heading that says nothing else outranks one that does."""
    words = heading_words(heading)
    kinds = [
        max((rank for rank, pattern in enumerate(_PHONE_WORDS, 2) if pattern.fullmatch(word)), default=0)
        for word in words
        if word not in _FILLER
    ]
    if any(kinds):
        return max(kinds) + PLAIN * all(kinds)
    return VAGUE * (" ".join(words) in _VAGUE_HEADINGS)


def phone_candidates(columns: Sequence[Column], country: str) -> list[int]:
    """The columns that may hold the recipient's phone. If there are several, a person must choose."""
    headed = [column for column in columns if _is_of_phones(column, country)]
    if not any(column.cells for column in headed):
        vague = [c for c in columns if heading_rank(c.heading) and any(map(looks_like_phone, c.cells))]
        headed = vague or [column for column in columns if heading_rank(column.heading) > VAGUE]
    if len(headed) > 1 and all(heading_rank(column.heading) > PLAIN for column in headed):
        # No heading says whose phone it is, so a column of landlines gives way to one of mobiles.
        headed = [column for column in headed if _has_mobile(column, country)] or headed
    return [column.position for column in headed]


def not_values(columns: Sequence[Column], country: str) -> list[int]:
    """The columns that fill a template's value only when asked to: the rows' own numbering, and phones."""
    leading = [column for column in columns if column.cells][:1]
    counters = [column.position for column in leading if _is_counter(column)]
    return counters + [column.position for column in columns if _is_of_phones(column, country)]


def _is_of_phones(column: Column, country: str) -> bool:
    rank = heading_rank(column.heading)
    if rank > VAGUE:
        return not column.cells or any(map(looks_like_phone, column.cells))
    return rank == VAGUE and _has_mobile(column, country)


def _has_mobile(column: Column, country: str) -> bool:
    return any(is_mobile(cell, country) for cell in column.cells)


def _is_counter(column: Column) -> bool:
    numbers = [found[0] for cell in column.cells if (found := re.match(r"\d+", cell))]
    if 2 * len(numbers) < len(column.cells):  # A few may be a subtitle or a total.
        return False
    if all(word in _COUNTER_WORDS for word in heading_words(column.heading)):
        return True
    counted = [str(n) for n in range(1, len(numbers) + 1)]
    return len(numbers) > 1 and [cell for cell in column.cells if cell.isdecimal()] == counted

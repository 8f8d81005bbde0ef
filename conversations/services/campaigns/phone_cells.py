"""Phones as spreadsheets hold them, and the headings that people put above them."""

import re

from django.utils.translation import gettext as _

from conversations.services.phones import bare, parse_phone
from conversations.services.refusals import Invalid
from conversations.text import fold

# The likeliest to be on WhatsApp come last.
_HEADING_WORDS = (
    re.compile(r"(tele?|fono|(tele)?fone|telefono|telf|tlf|tfno|(tele)?phone(number)?|msisdn)s?\d*"),
    re.compile(r"(cel|cell|celular|celulares|cellphone|mobile|mobilephone|movil|moviles|telemovel)\d*"),
    re.compile(r"(whats|whatsapp|wa|wsp|wpp|zap)\d*"),
)
_VAGUE_HEADINGS = ("to", "numero", "numeros", "number", "contacto", "contato", "destinatario", "recipient")
_FILLER = ("n", "no", "nro", "num", "numero", "number", "de", "do", "del", "app")
_AS_TEXT = re.compile(r"""'|="(.*)"$""")  # The two ways to keep Excel from seeing a number
_AS_NUMBER = re.compile(r"(\+?\d{7,}|\d{1,3}([.,])\d{3}(?:\2\d{3})+)(?:(?!\2)[.,]00?)?")
_SCIENTIFIC = re.compile(r"\+?(\d)(?:[.,](\d+))?E\+?(\d{1,2})", re.IGNORECASE)


def heading_words(heading: str) -> list[str]:
    return re.findall(r"[^\W_]+", fold(re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", heading)))


def heading_rank(heading: str) -> int:
    """0 when it does not speak of a phone. A heading that says nothing else outranks one that does."""
    words = heading_words(heading)
    kinds = [
        max((rank for rank, pattern in enumerate(_HEADING_WORDS, 2) if pattern.fullmatch(word)), default=0)
        for word in words
        if word not in _FILLER
    ]
    if any(kinds):
        return max(kinds) + 10 * all(kinds)
    return int(" ".join(words) in _VAGUE_HEADINGS)


def looks_like_phone(cell: str) -> bool:
    text = _unwrapped(cell)
    return bool(re.fullmatch(r"\+?\d{8,16}", bare(text)) or _SCIENTIFIC.fullmatch(text))


def read_phone(cell: str, country: str) -> str:
    text = _unwrapped(cell)
    if not text:
        raise Invalid("phone", _("The phone is empty."))
    if match := _SCIENTIFIC.fullmatch(text):
        text = match[1] + (match[2] or "")
        if len(text) != int(match[3]) + 1:
            words = _("Excel turned this phone into %s and its digits are gone. Type it again as text.")
            raise Invalid("phone", words % cell)
    return parse_phone(text, country)


def _unwrapped(cell: str) -> str:
    if match := _AS_TEXT.match(cell):
        cell = match[1] or cell[match.end() :]
    if match := _AS_NUMBER.fullmatch(cell):
        return match[1].replace(",", "").replace(".", "")
    return cell

"""Recognises stop and start words in what customers type, in Spanish, Portuguese and English."""

import re
from functools import lru_cache

from conversations.text import fold

LONGEST_MESSAGE = 120
# The labels of Meta's own opt-out button on a marketing template, without case or accents.
STANDARD_OPT_OUT_LABELS = ("stop promotions", "detener promociones", "parar promocoes")

_COURTESY = (
    "por favor|porfavor|porfa|por fa|porfis|xfa|xfavor|x favor|favor(?: de)?|(?:muchas |mil )?gracias"
    "|hola|saludos|buen dia|buenos dias|buenas(?: tardes| noches)?|disculpe"
    "|pfv|pf|por gentileza|(?:muito )?obrigad[oa]|oi|ola|bom dia|boa tarde|boa noite"
    "|please|pls|plz|thanks|thank you|hi|hello"
)
_WISH = "quiero|quisiera|deseo|solicito|me pueden?|pueden?|(?:eu )?quero|gostaria de|i want to|i d like to"
# Spanish says "dar de baja" and "dar de alta", in several forms.
_VERB = "(?:me )?(?:dar|darme|darse|da|dan|dame|deme|denme|doy) de|de|la"
_SENTENCE = re.compile(r"¿[^¿?]*\?|[^.!?¿\n]+\??")
_EMOJI_BEFORE_A_CAPITAL = re.compile(
    r"[\u2600-\u27bf\U0001f000-\U0001faff]\ufe0f? ?(?=[A-ZÁÉÍÓÚ])"
)  # It ends a sentence.


def bare_words(text: str) -> str:
    """Without case, accents or punctuation."""
    return " ".join(re.findall(r"[^\W_]+", fold(text)))


def keywords(setting: str) -> list[str]:
    """The words of a tenant's setting, as the admin wrote them."""
    return [word.strip() for word in re.split(r"[,;\n]", setting) if bare_words(word)]


def keyword_in(text: str, setting: str) -> str | None:
    """The keyword, when the text is only that, or that with courtesy around it."""
    if len(text) > LONGEST_MESSAGE or not (pattern := _pattern(setting)):
        return None
    match = pattern.fullmatch(bare_words(text))
    return match["keyword"] if match else None


def is_asked_about(keyword: str, text: str) -> bool:
    """Whether the text has the keyword inside a question, as "¿Es alta o baja?" has "baja"."""
    sentences = _SENTENCE.findall(_EMOJI_BEFORE_A_CAPITAL.sub(".", text))
    return any(sentence.endswith("?") and mentions(keyword, sentence) for sentence in sentences)


def mentions(keyword: str, text: str) -> bool:
    return f" {keyword} " in f" {bare_words(text)} "


@lru_cache(maxsize=256)
def _pattern(setting: str) -> re.Pattern[str] | None:
    words = "|".join(re.escape(bare_words(word)) for word in keywords(setting))
    before = rf"(?:(?:{_COURTESY}|no gracias) )*(?:(?:{_WISH}) )?(?:(?:{_VERB}) )?"
    return re.compile(rf"{before}(?P<keyword>{words})(?: (?:{_COURTESY}|(?P=keyword)))*") if words else None

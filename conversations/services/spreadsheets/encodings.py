"""Which encoding a CSV file was saved in.

Unicode shows in the bytes. Windows-1252 does not: Excel's Mac and DOS code pages use the same bytes for
other letters. So a file is read as Windows-1252 only when it is spelled like it, and is otherwise refused,
since a guess can put a wrong name in a message.
"""

import codecs
import io
import re

from django.utils.translation import gettext as _

from conversations.services.spreadsheets.sheets import unreadable


def _any_of(*patterns: str) -> re.Pattern[bytes]:
    return re.compile("|".join(patterns).encode("cp1252"))


# Letters that Spanish or Portuguese from a Mac or DOS never turns into. One vouches for the whole file.
_ONLY_WINDOWS = _any_of(
    "[A-Za-z][áíóúñãõôü]|[áíóúñ][a-z]",
    "[a-z][àâçèéêëìîòöù]|[A-Z][àâçèéêëìîòöù][a-z]",  # Elsewhere they are a Mac's or DOS's capitals.
    "Ç[ÃÕ]|[A-Z][ÁÄÉÓÚÑÜ][A-Z]|[A-Z]Í(?!ES)[A-Z]",  # SIMÍES is a Mac's SIMÕES.
)
# Without one, every accent and sign must stand where Windows text has it.
_IN_PLACE = _any_of(
    "(?<![A-Za-z])[ÁÂÉÊÍÓÔÚÑ](?![A-Z][a-z]|[a-zA-Z ]*!)",  # ÁHola! is a Mac's ¡Hola!
    "(?<=[A-Z])([ÁÂÃÉÊÓÔÚ]|Í(?!ES)|Õ(?=E)|Ç(?=[AU]))(?![A-Z]?[a-z])",
    "((?<=[AE]N)|(?<=A)|(?<=RE|PO)|(?<=MAR|RVI))Ç(?=O)",  # LOURENÇO and ENDEREÇO, but JOÇO is DOS's JOÃO.
    "(?<![A-Za-z])[àéÀ](?= )|ä(?!es)|(?<=[A-Z])Ë",
    "’(?=[A-ZÁÉÍÓÚ])|(?<=\\b[Dd])’(?=[aeiou][a-z]{2})|(?<=\\bO)’|(?<=Sant)’(?=a)",  # D’az is a Mac's Díaz.
    "\xa0(?=[A-ZÁÉÍÓÚ0-9]|d[aeo]s?\\b|del\\b)|(?<![A-Za-z])\xa0(?![a-z])",  # Tom\xa0s is DOS's Tomás.
    "(?<![A-Za-z])[–—¢£€…·•](?![A-Za-z])|(?<![A-Za-z0-9])¡|[¿ºª°´®²]",
    "(?<![A-Za-z])(“[ -~À-Ú]*?”|«[ -~À-Ú]*?»)",
)
_NOT_ASCII = re.compile(rb"(?=[\x80-\xff])(?:%b|(?P<misplaced>.))" % _IN_PLACE.pattern)
_CONTROL = re.compile("[\x00-\x08\x0e-\x19]")
# JOSÉ before a no-break space, and DOS's Íñigo, happen to be valid UTF-8.
_UTF8_BY_CHANCE = _any_of("[A-Z][ÉÊÍÓÔÚ]\xa0", "Ö[¤¥][A-Za-z]")


def encoding_of(data: bytes) -> str:
    encoding = _unicode_encoding(data) or "cp1252"
    if _CONTROL.search(data[:1024].decode(encoding, "replace")):
        raise unreadable(_("This is not a CSV or Excel file."))
    if encoding == "cp1252" and not _ONLY_WINDOWS.search(data):
        for found in _NOT_ASCII.finditer(data):
            if found["misplaced"]:
                words = _(
                    "The accents on line %d are unclear: the file may be in a Mac or DOS encoding. "
                    "Save it as CSV UTF-8 or .xlsx."
                )
                raise unreadable(words % len(data[: found.end()].splitlines()))
    return encoding


def _unicode_encoding(data: bytes) -> str | None:
    if data.startswith(codecs.BOM_UTF8):
        return "utf-8-sig"
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    for encoding, high_bytes in (("utf-16-le", data[1:64:2]), ("utf-16-be", data[:64:2])):
        if high_bytes.count(0) > len(high_bytes) / 2:
            return encoding
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8")
    try:
        while text.read(1 << 20):
            pass
    except UnicodeDecodeError:
        return None
    has_accents = b"\xc3" in data  # In UTF-8, each accented letter of Windows-1252 starts with it.
    return "utf-8" if has_accents or not _UTF8_BY_CHANCE.search(data) else None

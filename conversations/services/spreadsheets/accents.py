"""Keeps a name that is wrongly accented from reaching a customer.

Excel's Mac and DOS files pass for Windows-1252 with other letters, and on short lists chardet and
charset-normalizer both mistake over one in ten. So the text must be spelled as Spanish or Portuguese is.
"""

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


def check_windows_text(data: bytes) -> None:
    if _ONLY_WINDOWS.search(data):
        return
    for found in _NOT_ASCII.finditer(data):
        if found["misplaced"]:
            words = _(
                "The accents on line %d are unclear: the file may be in a Mac or DOS encoding. "
                "Save it as CSV UTF-8 or .xlsx."
            )
            raise unreadable(words % len(data[: found.end()].splitlines()))

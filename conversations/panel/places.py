"""Reads a place from what staff type or paste, and refuses what could be an address or one number."""

import re
from urllib.parse import unquote

from django.utils.translation import gettext as _

from conversations.services.common.refusals import Invalid

_POINT, _COMMA = r"[-+]?\d{1,3}\.\d+", r"[-+]?\d{1,3},\d+"
_TYPED = (
    re.compile(rf"({_POINT})°?\s*[,;\s]\s*({_POINT})°?"),
    # With decimal commas, only a space or a semicolon shows where the first number ends.
    re.compile(rf"({_COMMA})°?(?:,?\s+|\s*;\s*|,(?=-))({_COMMA})°?"),
)
_IN_A_LINK = (
    re.compile(rf"!3d({_POINT})!4d({_POINT})"),  # Google Maps' pin. The pair after @ is the map's centre.
    re.compile(rf"[?&](?:q|query|ll|coordinate|destination|daddr)=(?:loc:)?({_POINT}),[\s+]*({_POINT})"),
    re.compile(rf"[?&]mlat=({_POINT})&mlon=({_POINT})"),
    re.compile(rf"(?:/@|/search/|/place/|^geo:)({_POINT}),[\s+]*({_POINT})"),
)
_PART = r"(\d{1,3}(?:[.,]\d+)?)\s*"
_ANGLE = rf"""{_PART}[°º]\s*(?:{_PART}['′’]\s*)?(?:{_PART}["″”]\s*)?"""
_WITH_HEMISPHERES = re.compile(rf"{_ANGLE}([NS])[\s,;]*{_ANGLE}([EWO])", re.IGNORECASE)


def coordinates(place: str) -> tuple[float, float]:
    """The latitude and the longitude."""
    pair = _read(place.replace("−", "-").strip(" \t()[]"))
    if pair is None:
        raise Invalid(
            "place", _("Give coordinates such as -0.1807, -78.4678, or a map link that holds them.")
        )
    if abs(pair[0]) > 90 or abs(pair[1]) > 180:
        raise Invalid(
            "place", _("The latitude comes first, from -90 to 90, and then the longitude, from -180 to 180.")
        )
    return pair


def _read(text: str) -> tuple[float, float] | None:
    if match := _WITH_HEMISPHERES.fullmatch(text):
        return _degrees(*match.groups("0")[:4]), _degrees(*match.groups("0")[4:])
    is_link = "://" in text or text.startswith(("geo:", "www.", "maps."))
    matches = (
        (pattern.search(unquote(text)) for pattern in _IN_A_LINK)
        if is_link
        else (pattern.fullmatch(text) for pattern in _TYPED)
    )
    match = next(filter(None, matches), None)
    return (_number(match[1]), _number(match[2])) if match else None


def _degrees(whole: str, minutes: str, seconds: str, hemisphere: str) -> float:
    size = round(_number(whole) + _number(minutes) / 60 + _number(seconds) / 3600, 7)
    return size if hemisphere.upper() in "NE" else -size


def _number(text: str) -> float:
    return float(text.replace(",", "."))

"""Phone numbers as people type them and as Meta spells them."""

import re
import unicodedata
from contextlib import suppress
from typing import Literal

import phonenumbers
from django.utils.translation import gettext as _
from phonenumbers import (
    CountryCodeSource,
    NumberParseException,
    PhoneNumberFormat,
    PhoneNumberType,
    ValidationResult,
)

from conversations.services.common.refusals import Invalid

_MOBILE_MARK = re.compile(r"\+(?:521|549)(\d{10})")  # Mexico's 1 and Argentina's 9
_SHORT_BRAZILIAN = re.compile(r"(\+55\d\d)([6-9]\d{7})")
_LONG_BRAZILIAN = re.compile(r"(\+55\d\d)9([6-9]\d{7})")
# Punctuation, and the invisible direction marks that come with a number copied from WhatsApp.
_DECORATION = re.compile(r"[\s().\-\u2010-\u2015\u200e\u200f\u202a-\u202e\u2066-\u2069]")


def phone_key(phone: str) -> str:
    """The same for every spelling of one mobile."""
    if match := _MOBILE_MARK.fullmatch(phone):
        return phone[:3] + match[1]
    if match := _SHORT_BRAZILIAN.fullmatch(phone):
        return f"{match[1]}9{match[2]}"
    return phone


def bare(typed: str) -> str:
    return _DECORATION.sub("", unicodedata.normalize("NFKC", typed))


def parse_phone(typed: str, country: str, *, field: str = "to") -> str:
    """E.164. With no +, it must be a valid number in `country`."""
    digits = bare(typed)
    if re.fullmatch(r"\+?[0-9]{5,20}", digits):
        # The library calls Mexico's and Brazil's older mobile spellings invalid, so try them by their key.
        national = f"+{phonenumbers.country_code_for_region(country)}" if country else ""
        spellings = [digits] if digits[0] == "+" else [digits, national + digits, "+" + digits]
        for spelling in spellings:
            if spelling is digits or (
                country and spelling.startswith(national) and phone_key(spelling) != spelling
            ):
                with suppress(NumberParseException):
                    if phone := _valid(spelling, country, by_length=digits[0] == "+"):
                        return phone
    words = (
        _("%(typed)s is not a valid phone in %(country)s. For another country, start with + and its code.")
        if country and not digits.startswith("+")
        else _("%(typed)s is not a valid phone. Start with + and the country code.")
    )
    raise Invalid(field, words % {"typed": typed[:40], "country": country}, code="invalid_phone")


def _valid(spelling: str, country: str, *, by_length: bool) -> str | None:
    readable = spelling if spelling.startswith("+549") else phone_key(spelling)
    number = phonenumbers.parse(readable, country or None, keep_raw_input=True)
    if by_length:  # New ranges open faster than the library is updated.
        valid = phonenumbers.is_possible_number_with_reason(number) == ValidationResult.IS_POSSIBLE
    else:
        dialled_out = number.country_code_source == CountryCodeSource.FROM_NUMBER_WITH_IDD
        at_home = number.country_code == phonenumbers.country_code_for_region(country)
        valid = phonenumbers.is_valid_number(number) and (dialled_out or at_home)
    return phonenumbers.format_number(number, PhoneNumberFormat.E164) if valid else None


def searchable(digits: str) -> str:
    """A whole international phone loses a leading 00, and a national 0 after its country code."""
    if len(digits) >= 12:
        with suppress(Invalid):
            phone = parse_phone("+" + digits.removeprefix("00"), "")
            if len(phone) <= len(digits) and digits.endswith(phone[-8:]):
                return phone[1:]
    return digits


def search_spellings(phone: str) -> str:
    """The digits of each way in which someone may start to type this phone."""
    key = phone_key(phone)
    spellings = [phone, key]
    if key.startswith(("+52", "+54")):
        spellings.append(key[:3] + ("1" if key.startswith("+52") else "9") + key[3:])
    if match := _LONG_BRAZILIAN.fullmatch(key):
        spellings.append(match[1] + match[2])
    for spelling in set(spellings):
        with suppress(NumberParseException):
            spellings.append(
                phonenumbers.format_number(phonenumbers.parse(spelling), PhoneNumberFormat.NATIONAL)
            )
    return " ".join(sorted({re.sub(r"\D", "", spelling) for spelling in spellings}))


def country_of(phone: str) -> str:
    """Empty for a phone of no country, such as Meta's test numbers."""
    with suppress(NumberParseException):
        region = phonenumbers.region_code_for_number(phonenumbers.parse("+" + bare(phone).lstrip("+")))
        if region and is_country(region):
            return region
    return ""


def is_country(code: str) -> bool:
    return code in phonenumbers.SUPPORTED_REGIONS


def kind_of(phone: str) -> Literal["mobile", "other", "unassigned"]:
    """For a phone in E.164. Where a country's mobiles look like its landlines, both count as mobile."""
    found = phonenumbers.number_type(phonenumbers.parse(phone))
    if found in (PhoneNumberType.MOBILE, PhoneNumberType.FIXED_LINE_OR_MOBILE):
        return "mobile"
    return "unassigned" if found == PhoneNumberType.UNKNOWN else "other"

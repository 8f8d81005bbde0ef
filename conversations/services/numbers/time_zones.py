from contextlib import suppress
from zoneinfo import available_timezones

import phonenumbers
from babel.core import get_global
from phonenumbers.timezone import time_zones_for_geographical_number

TIME_ZONES = sorted(available_timezones())
NOT_CHOSEN = "UTC"  # Whoever wants UTC itself chooses Etc/UTC.


def likely_zone(country: str, phone: str = "") -> str:
    """In a country with several zones: that of `phone` if its prefix tells, else that of a typical phone."""
    zones = sorted(zone for zone in get_global("territory_zones").get(country, ()) if zone in TIME_ZONES)

    def zones_of(number: phonenumbers.PhoneNumber | None) -> list[str]:
        found = time_zones_for_geographical_number(number) if number else ()
        return [zone for name in found if (zone := get_global("zone_aliases").get(name, name)) in zones]

    with suppress(phonenumbers.NumberParseException):
        if len(own := zones_of(phonenumbers.parse("+" + phone.lstrip("+")))) == 1:
            return own[0]
    return [*zones_of(phonenumbers.example_number(country)), *zones, NOT_CHOSEN][0]

"""The locale for decimals and short dates. A workbook does not record one, so the country decides."""

from contextlib import suppress

from babel import Locale, UnknownLocaleError
from django.utils.translation import gettext as _

from conversations.services.common.refusals import Invalid


def of_country(country: str) -> Locale:
    with suppress(UnknownLocaleError, ValueError):
        return Locale.parse(f"und_{country}")
    return Locale("en", "US")


def named(name: str) -> Locale:
    try:
        return Locale.parse(name.replace("-", "_"))
    except (UnknownLocaleError, ValueError):
        raise Invalid("locale", _("locale must be a language and country, such as es_MX.")) from None

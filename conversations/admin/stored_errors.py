"""Workers store their errors in English, which the API shows. The admin translates them for its reader."""

import re

from django.utils.translation import gettext, gettext_noop

_TEXTS = (
    gettext_noop("No answer within %s seconds."),
    gettext_noop("The URL leads to a private address."),
    gettext_noop("The endpoint could not be reached (%s)."),
    gettext_noop("The endpoint answered HTTP %s. Redirects are not followed."),
    gettext_noop("The endpoint answered HTTP %s."),
    gettext_noop("No key in ENCRYPTION_KEYS opens a stored secret. Put the earlier key back."),
    gettext_noop("The body is not valid JSON: %s"),
    gettext_noop("The body has no list of entries."),
    gettext_noop("The timestamp is missing or is not a number."),
    gettext_noop("It is malformed, or is for a number or WABA that is not connected to this app."),
    gettext_noop("It holds only errors, or its field (%s) is not one that we apply."),
    gettext_noop("It could not be applied (%s)."),
)


def translated(error: str) -> str:
    for text in _TEXTS:
        if match := re.fullmatch(re.escape(text).replace("%s", "(.*)"), error):
            return gettext(text) % match.groups()
    return error

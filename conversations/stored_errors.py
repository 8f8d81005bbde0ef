"""Why an event was not posted, or a webhook not applied.

Workers store these in English, which the API shows. The admin translates them for its reader.
"""

import re
from enum import StrEnum

from django.utils.translation import gettext, gettext_noop


class StoredError(StrEnum):
    NO_ANSWER = gettext_noop("No answer within %s seconds.")
    PRIVATE_ADDRESS = gettext_noop("The URL leads to a private address.")
    UNREACHABLE = gettext_noop("The endpoint could not be reached (%s).")
    REDIRECTED = gettext_noop("The endpoint answered HTTP %s. Redirects are not followed.")
    REFUSED = gettext_noop("The endpoint answered HTTP %s.")
    UNREADABLE_SECRET = gettext_noop(
        "No key in ENCRYPTION_KEYS opens a stored secret. Put the earlier key back."
    )

    NOT_JSON = gettext_noop("The body is not valid JSON: %s")
    NO_ENTRIES = gettext_noop("The body has no list of entries.")
    NO_TIMESTAMP = gettext_noop("The timestamp is missing or is not a number.")
    UNROUTED = gettext_noop("It is malformed, or is for a number or WABA that is not connected to this app.")
    UNKNOWN_FIELD = gettext_noop("It holds only errors, or its field (%s) is not one that we apply.")
    NOT_APPLIED = gettext_noop("It could not be applied (%s).")
    NOT_AN_OBJECT = gettext_noop("The item is not an object.")
    OTHER_RESPONDER = gettext_noop("Another responder owns this conversation at Meta (Conversation Routing).")
    NO_ID = gettext_noop("The message has no id.")
    IN_A_GROUP = gettext_noop("It was written in a group, and groups are not supported.")
    NO_ORIGINAL = gettext_noop("The %s names no original message.")
    NO_CUSTOMER = gettext_noop("The message names no customer, by phone or by user id.")
    BAD_STATUS = gettext_noop("The status has no id, or is not one that Meta documents.")
    BAD_PREFERENCE = gettext_noop(
        "The preference names no customer, or has a value that Meta does not document."
    )


def translated(stored: str) -> str:
    for error in StoredError:
        if match := re.fullmatch(re.escape(error).replace("%s", "(.*)"), stored, re.DOTALL):
            return gettext(error.value) % match.groups()
    return stored

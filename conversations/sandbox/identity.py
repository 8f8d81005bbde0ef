"""Phones, user ids and message ids in Meta's formats."""

import base64
import hashlib
import re
import secrets

from phonenumbers import COUNTRY_CODE_TO_REGION_CODE

USER_ID = re.compile(r"[A-Z]{2}\.(ENT\.)?[A-Za-z0-9]{1,128}")
_PUNCTUATION = re.compile(r"[+\s().-]")
_DIGITS = re.compile(r"[1-9][0-9]{6,14}")


def wa_id_of(phone: str) -> str | None:
    """The phone as Meta reports it, or None when it is no phone."""
    digits = _PUNCTUATION.sub("", phone)
    if not _DIGITS.fullmatch(digits):
        return None
    if len(digits) == 12 and digits.startswith("52"):
        return "521" + digits[2:]
    if len(digits) == 12 and digits.startswith("54"):
        return "549" + digits[2:]
    return digits


def phone_key(wa_id: str) -> str:
    """One key for both spellings of a Brazilian mobile, since an account may have either."""
    if len(wa_id) == 12 and wa_id.startswith("55") and wa_id[4] in "6789":
        return f"{wa_id[:4]}9{wa_id[4:]}"
    return wa_id


def user_id_of(wa_id: str) -> str:
    regions = (COUNTRY_CODE_TO_REGION_CODE.get(int(wa_id[:length])) for length in (1, 2, 3))
    country = next((found[0] for found in regions if found and found[0].isalpha()), "US")
    digest = hashlib.sha256(phone_key(wa_id).encode()).digest()
    return f"{country}.{10**15 + int.from_bytes(digest[:8]) % (9 * 10**15)}"


def new_id() -> str:
    return str(10**14 + secrets.randbelow(9 * 10**14))


def new_wamid() -> str:
    return "wamid.HBgM" + base64.b64encode(secrets.token_bytes(26)).decode()

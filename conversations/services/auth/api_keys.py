"""Issuing and checking API keys. Only a key's hash is stored."""

import hashlib
import secrets
import time
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from itertools import chain, islice
from typing import Any

from django.conf import settings
from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver

from conversations import clock
from conversations.db.prepared import Prepared, Slot
from conversations.models import ApiKey, Tenant
from conversations.models.api_keys import SCOPES, TOOL_SCOPES
from conversations.services.auth import key_usage
from conversations.services.common.refusals import Invalid

KEY_PREFIX = "sn_"
MAX_KEYS_TRIED = 3
_STANDARD_HEADERS = ("HTTP_AUTHORIZATION", "HTTP_X_API_KEY")

_by_digest = Prepared(
    lambda: ApiKey.objects.select_related("tenant").filter(digest=Slot("digest"), revoked_at=None)
)
_recently_read: dict[str, tuple[ApiKey, float]] = {}  # By digest, with the time until which it is trusted


def issue_key(
    tenant: Tenant,
    *,
    name: str,
    scopes: Sequence[str] = SCOPES,
    tools: Sequence[str] = tuple(TOOL_SCOPES),
    expires_at: datetime | None = None,
) -> tuple[ApiKey, str]:
    """The secret that is returned cannot be had again."""
    for field, given, known in (("scopes", scopes, SCOPES), ("tools", tools, tuple(TOOL_SCOPES))):
        if unknown := [item for item in given if item not in known]:
            raise Invalid(field, f"Unknown {field}: {', '.join(unknown)}. Choose from {', '.join(known)}.")
    if not scopes:
        raise Invalid("scopes", "A key needs at least one scope.")
    secret = KEY_PREFIX + secrets.token_urlsafe(32)
    key = ApiKey.objects.create(
        tenant=tenant,
        name=name[:200],
        prefix=secret[:9],
        digest=_digest(secret),
        scopes=list(scopes),
        tools=list(tools),
        expires_at=expires_at,
    )
    return key, secret


def revoke_key(key: ApiKey) -> None:
    key.revoked_at = key.revoked_at or clock.now()
    key.save(update_fields=["revoked_at"])


def authenticate(environ: Mapping[str, Any]) -> ApiKey | None:
    """The live key in a request's headers (`request.META`). Threads share it, so do not change it."""
    for header, secret in islice(_offered_secrets(environ), MAX_KEYS_TRIED):
        key = _live_key(secret)
        if key and (header in _STANDARD_HEADERS or header == _in_environ(key.header_name)):
            key_usage.note_use(key)
            return key
    return None


def _offered_secrets(environ: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Any header may hold a key, since only the key itself knows which other header it allows."""
    others = (name for name in environ if name.startswith("HTTP_") and name not in _STANDARD_HEADERS)
    for header in chain(_STANDARD_HEADERS, others):
        value = environ.get(header, "").strip()
        secret = value[7:].lstrip() if value[:7].lower() == "bearer " else value
        if secret.startswith(KEY_PREFIX):
            yield header, secret


def _in_environ(header_name: str) -> str:
    return header_name and "HTTP_" + header_name.upper().replace("-", "_")


def _live_key(secret: str) -> ApiKey | None:
    digest, asked_at = _digest(secret), time.monotonic()
    key, trusted_until = _recently_read.get(digest, (None, 0.0))
    if asked_at >= trusted_until and (key := next(iter(_by_digest.objects(digest=digest)), None)):
        _recently_read[digest] = key, asked_at + settings.API_KEY_CACHE_SECONDS
    return key if key and key.is_live else None


@receiver([post_save, post_delete], sender=ApiKey)
def _forget_keys(**_: Any) -> None:
    """This process sees a change at once; others do when their copy runs out."""
    _recently_read.clear()


def _digest(secret: str) -> str:
    # A fast hash is enough: a key is 256 random bits, not a password.
    return hashlib.sha256(secret.encode()).hexdigest()

"""Issuing and checking API keys. Only a key's hash is stored."""

import hashlib
import secrets
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

from conversations import clock
from conversations.db.prepared import Prepared, Slot
from conversations.models import ApiKey, Tenant
from conversations.models.api_keys import SCOPES, TOOL_SCOPES
from conversations.services.refusals import Invalid

KEY_PREFIX = "sn_"
LAST_USE_PRECISION = timedelta(minutes=1)

_by_digest = Prepared(lambda: ApiKey.objects.filter(digest=Slot("digest"), revoked_at=None))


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
    """The live key in a request's headers (`request.META`)."""
    scheme, _, bearer = environ.get("HTTP_AUTHORIZATION", "").partition(" ")
    for secret in (bearer.strip() if scheme.lower() == "bearer" else "", environ.get("HTTP_X_API_KEY", "")):
        if secret.startswith(KEY_PREFIX) and (key := _live_key(secret)):
            return key
    return None


def _live_key(secret: str) -> ApiKey | None:
    now = clock.now()
    key = next(iter(_by_digest.objects(digest=_digest(secret))), None)
    if key is None or (key.expires_at and key.expires_at <= now):
        return None
    if not key.last_used_at or key.last_used_at < now - LAST_USE_PRECISION:
        ApiKey.objects.filter(id=key.id).update(last_used_at=now)
    return key


def _digest(secret: str) -> str:
    # A fast hash is enough: a key is 256 random bits, not a password.
    return hashlib.sha256(secret.encode()).hexdigest()

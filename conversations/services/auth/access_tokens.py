"""Checks access tokens (signed JWTs) of the OpenID Connect provider."""

import logging
import threading
import time
from functools import cache
from typing import Any

import jwt
import urllib3
from django.conf import settings

from conversations.db.pool import without_connection
from conversations.models import User
from conversations.services.auth.linked_identities import linked_user
from conversations.services.auth.users import tenants_of
from conversations.services.common.actors import Actor
from conversations.services.common.refusals import Forbidden, Invalid, Refusal

logger = logging.getLogger(__name__)

# Never HMAC, whose "public" key would sign too.
ALGORITHMS = ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA")
CLIENT_CLAIMS = ("azp", "client_id", "cid", "appid")  # Where providers name the client that holds a token
CLOCK_SKEW = 30
KEYS_TRUSTED_FOR = 600
MIN_SECONDS_BETWEEN_FETCHES = 10  # Made-up key ids must not turn into a flood at the provider.


class BadToken(Refusal):
    status = 401

    def __init__(self, message: str) -> None:
        super().__init__("unauthorized", message)


class ProviderUnreachable(Refusal):
    status = 503

    def __init__(self) -> None:
        super().__init__("provider_unreachable", "The sign-in provider does not answer. Try again shortly.")


def is_access_token(credential: str) -> bool:
    return credential.count(".") == 2


def user_of(token: str) -> User:
    provider = _provider(settings.OIDC_ISSUER)
    try:
        header = jwt.get_unverified_header(token)
        with without_connection():
            key = provider.key(header.get("kid"))
        claims = jwt.decode(
            token,
            key.key,
            algorithms=ALGORITHMS,
            audience=settings.OIDC_AUDIENCE,
            issuer=provider.issuer,
            leeway=CLOCK_SKEW,
            options={"require": ["exp", "sub"]},
        )
    except jwt.ExpiredSignatureError:
        raise BadToken("The access token has expired.") from None
    except jwt.InvalidAudienceError:
        raise BadToken("The access token is for another audience.") from None
    except (jwt.PyJWTError, TypeError):  # TypeError: its algorithm is for another kind of key
        raise BadToken("The access token is not valid.") from None
    if _may_be_id_token(claims) and not _is_marked_for_access(header, claims):
        raise BadToken("This looks like an ID token. Send an access token that has a scope.")
    user = linked_user(claims["sub"])
    if user is None or not user.is_active:
        raise BadToken("This identity is linked to no active user. Sign in to the panel with it once.")
    return user


def _may_be_id_token(claims: dict[str, Any]) -> bool:
    """An ID token's audience includes the client that holds it, and our audience may be a client's id."""
    audiences = claims["aud"] if isinstance(claims["aud"], list) else [claims["aud"]]
    holder = next((claims[name] for name in CLIENT_CLAIMS if claims.get(name)), None)
    return (
        holder is None
        or holder in audiences
        or settings.OIDC_CLIENT_ID in audiences
        or not claims.keys().isdisjoint(("nonce", "at_hash", "c_hash"))
    )


def _is_marked_for_access(header: dict[str, Any], claims: dict[str, Any]) -> bool:
    kind = str(header.get("typ")).lower().removeprefix("application/")
    return kind == "at+jwt" or "scope" in claims or "scp" in claims


def actor_for(user: User, tenant_slug: str) -> Actor:
    """The slug only chooses among the user's own tenants."""
    tenants = tenants_of(user)
    found = list(
        (tenants.filter(slug=tenant_slug) if tenant_slug else tenants).values_list("id", flat=True)[:2]
    )
    if not found:
        raise Forbidden("This user belongs to no such tenant.")
    if len(found) > 1:
        raise Invalid("X-Tenant", "This user has several tenants. Name one in the X-Tenant header.")
    return Actor(found[0], user=user)


class _Provider:
    """Its signing keys, which stay in use while it cannot be reached."""

    def __init__(self, url: str) -> None:
        self.issuer = url
        self._keys: dict[str | None, jwt.PyJWK] = {}
        self._asked_at, self._answered = float("-inf"), False
        self._lock = threading.Lock()

    def key(self, key_id: str | None) -> jwt.PyJWK:
        known = key_id in self._keys
        if self._lock.acquire(blocking=not known):
            try:
                if time.monotonic() - self._asked_at > (
                    KEYS_TRUSTED_FOR if known else MIN_SECONDS_BETWEEN_FETCHES
                ):
                    self._fetch()
            finally:
                self._lock.release()
        if key := self._keys.get(key_id):
            return key
        raise jwt.InvalidKeyError if self._answered else ProviderUnreachable

    def _fetch(self) -> None:
        try:
            about = _get_json(f"{settings.OIDC_ISSUER}/.well-known/openid-configuration")
            if about["issuer"].rstrip("/") != settings.OIDC_ISSUER:
                raise ValueError
            keys = jwt.PyJWKSet.from_dict(_get_json(about["jwks_uri"])).keys
        except (urllib3.exceptions.HTTPError, jwt.PyJWTError, ValueError, KeyError) as error:
            logger.warning("OIDC_ISSUER gave no signing keys under that name (%s)", type(error).__name__)
            self._answered = False
        else:
            self.issuer, self._answered = about["issuer"], True
            # A provider with one key need not name it in its tokens.
            self._keys = {None: keys[0]} | {key.key_id: key for key in keys}
        self._asked_at = time.monotonic()


def _get_json(url: str) -> dict:
    return urllib3.request("GET", url, timeout=3, retries=False).json()


_provider = cache(_Provider)

"""Posts one signed event to an endpoint, refusing private addresses."""

import base64
import hmac
import ipaddress
import socket
import time
from dataclasses import dataclass, field
from uuid import UUID

import aiohttp
from django.conf import settings

from conversations.stored_errors import StoredError
from conversations.whatsapp.content import is_public_address

TIMEOUT = 15
_DOWN_STATUSES = (429, 502, 503, 504)


@dataclass(frozen=True, slots=True)
class Post:
    delivery_id: UUID
    endpoint_id: UUID
    event_id: UUID
    url: str = field(repr=False)
    secret: str = field(repr=False)
    body: bytes = field(repr=False)


@dataclass(frozen=True, slots=True)
class Outcome:
    error: str = ""
    is_down: bool = False  # True when the endpoint would have failed for any event


def open_session() -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=4, socket_factory=_guarded_socket),
        timeout=aiohttp.ClientTimeout(total=TIMEOUT),
        cookie_jar=aiohttp.DummyCookieJar(),
        headers={"Content-Type": "application/json", "User-Agent": "summit-notify"},
    )


def _guarded_socket(address_info: aiohttp.AddrInfoType) -> socket.socket:
    """Checks the resolved address just before connecting, which defeats DNS rebinding."""
    family, kind, protocol, _, address = address_info
    if not settings.ALLOW_PRIVATE_ENDPOINTS and not is_public_address(ipaddress.ip_address(address[0])):
        raise OSError(StoredError.PRIVATE_ADDRESS)
    return socket.socket(family, kind, protocol)


def signed_headers(post: Post) -> dict[str, str]:
    """Follows the Standard Webhooks specification."""
    timestamp = str(int(time.time()))
    key = base64.b64decode(post.secret.removeprefix("whsec_"))
    digest = hmac.digest(key, f"{post.event_id}.{timestamp}.".encode() + post.body, "sha256")
    return {
        "webhook-id": str(post.event_id),
        "webhook-timestamp": timestamp,
        "webhook-signature": "v1," + base64.b64encode(digest).decode(),
    }


async def send(session: aiohttp.ClientSession, post: Post) -> Outcome:
    """The answer's body is never read, and no error quotes the URL, which may hold a secret."""
    try:
        async with session.post(
            post.url, data=post.body, headers=signed_headers(post), allow_redirects=False
        ) as response:
            status = response.status
    except TimeoutError:
        return Outcome(StoredError.NO_ANSWER % TIMEOUT, is_down=True)
    except Exception as error:
        if StoredError.PRIVATE_ADDRESS in str(getattr(error, "os_error", "")):
            return Outcome(StoredError.PRIVATE_ADDRESS.value, is_down=True)
        return Outcome(StoredError.UNREACHABLE % type(error).__name__, is_down=True)
    if 200 <= status < 300:
        return Outcome()
    refusal = StoredError.REDIRECTED if 300 <= status < 400 else StoredError.REFUSED
    return Outcome(refusal % status, is_down=status in _DOWN_STATUSES)

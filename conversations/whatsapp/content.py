"""Shared by everything that builds an outbound message."""

import ipaddress
import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

MAX_URL_LENGTH = 4096
MAX_FILENAME = 240
_PRIVATE_SUFFIXES = (".localhost", ".local", ".localdomain", ".internal", ".lan", ".home", ".home.arpa")
_NAT64 = ipaddress.ip_network("64:ff9b::/96")
_MEDIA_ID = re.compile(r"[\w.=-]{1,256}", re.ASCII)


@dataclass(frozen=True)
class Content:
    wire: dict[str, Any]  # The request to Meta, without the recipient
    payload: dict[str, Any]  # As the history shows it

    @property
    def message_type(self) -> str:
        return self.wire["type"]


class InvalidContent(ValueError):
    """Something that Meta is known to refuse. The text names the cause and the limit."""


def is_media_id(text: str) -> bool:
    return bool(_MEDIA_ID.fullmatch(text))


def is_public_https_url(text: str) -> bool:
    """Checks only the text of the URL, since Meta fetches it and we never do."""
    if len(text) > MAX_URL_LENGTH or re.search(r"[\s\\\x00-\x1f]", text):
        return False
    try:
        parts = urlsplit(text)
        host = (parts.hostname or "").rstrip(".")
        if parts.scheme != "https" or "@" in parts.netloc or parts.port == 0:
            return False
    except ValueError:
        return False
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        # A host that ends in a number is an IP address in another notation, such as 0x7f.1.
        is_name = re.fullmatch(r"([\w-]+\.)+[^\W\d_][\w-]+", host)
        return bool(is_name) and not host.endswith(_PRIVATE_SUFFIXES)
    return is_public_address(address)


def is_public_address(address: ipaddress.IPv4Address | ipaddress.IPv6Address) -> bool:
    """An IPv6 address that wraps an IPv4 one is judged by the IPv4 address."""
    if isinstance(address, ipaddress.IPv6Address):
        translated = ipaddress.IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        if address.is_site_local:
            return False
        address = address.ipv4_mapped or address.sixtofour or translated or address
    return address.is_global and not (address.is_multicast or address.is_reserved)

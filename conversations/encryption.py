"""Meta's tokens and secrets are stored encrypted."""

from functools import lru_cache

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings

from conversations.stored_errors import StoredError


class UnreadableSecret(Exception):
    def __init__(self) -> None:
        super().__init__(StoredError.UNREADABLE_SECRET)


def _cipher() -> MultiFernet:
    return MultiFernet([Fernet(key) for key in settings.ENCRYPTION_KEYS])


def encrypt(secret: str) -> str:
    return _cipher().encrypt(secret.encode()).decode()


@lru_cache(maxsize=4096)
def decrypt(encrypted: str) -> str:
    try:
        return _cipher().decrypt(encrypted).decode()
    except InvalidToken:
        raise UnreadableSecret from None

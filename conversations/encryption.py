"""Meta's tokens and secrets are stored only in sealed form."""

from functools import lru_cache

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings

from conversations.stored_errors import StoredError


class UnreadableSecret(Exception):
    def __init__(self) -> None:
        super().__init__(StoredError.UNREADABLE_SECRET)


def _cipher() -> MultiFernet:
    return MultiFernet([Fernet(key) for key in settings.ENCRYPTION_KEYS])


def seal(secret: str) -> str:
    return _cipher().encrypt(secret.encode()).decode()


@lru_cache(maxsize=4096)
def unseal(sealed: str) -> str:
    try:
        return _cipher().decrypt(sealed).decode()
    except InvalidToken:
        raise UnreadableSecret from None

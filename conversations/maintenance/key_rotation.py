"""Encrypts every stored secret again under the first of ENCRYPTION_KEYS."""

from collections.abc import Iterator
from typing import Any

from allauth.mfa.models import Authenticator
from django.apps import apps
from django.db import transaction

from conversations.encryption import UnreadableSecret, decrypt, encrypt

# In an authenticator's JSON: the app's secret, and the seed of the recovery codes.
_ENCRYPTED_IN_AUTHENTICATOR = ("secret", "seed")


@transaction.atomic
def reencrypt_all() -> int:
    """Returns how many secrets were encrypted again. If one cannot be read, none is changed."""
    count = 0
    for row, name, secrets in _encrypted_columns(lock=True):
        fresh = {key: encrypt(decrypt(encrypted)) for key, encrypted in secrets.items()}
        value = {**row.data, **fresh} if isinstance(row, Authenticator) else fresh[name]
        type(row)._base_manager.filter(pk=row.pk).update(**{name: value})
        count += len(fresh)
    return count


def all_readable() -> bool:
    try:
        for _, _, secrets in _encrypted_columns(lock=False):
            for encrypted in secrets.values():
                decrypt(encrypted)
    except UnreadableSecret:
        return False
    return True


def _encrypted_columns(*, lock: bool) -> Iterator[tuple[Any, str, dict[str, str]]]:
    """Yields a row, a column and the encrypted values in it. Our own such columns are named encrypted_*."""

    def rows(model: Any) -> Any:
        return model._base_manager.select_for_update(no_key=True) if lock else model._base_manager.all()

    for model in apps.get_app_config("conversations").get_models():
        for name in (field.name for field in model._meta.fields if field.name.startswith("encrypted_")):
            yield from ((row, name, {name: getattr(row, name)}) for row in rows(model) if getattr(row, name))
    for row in rows(Authenticator):
        yield row, "data", {key: row.data[key] for key in _ENCRYPTED_IN_AUTHENTICATOR if key in row.data}

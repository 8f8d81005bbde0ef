"""Seals every stored secret again under the first of ENCRYPTION_KEYS."""

from collections.abc import Iterator
from typing import Any

from allauth.mfa.models import Authenticator
from django.apps import apps
from django.db import transaction

from conversations.encryption import UnreadableSecret, seal, unseal

# In an authenticator's JSON: the app's secret, and the seed of the recovery codes.
_SEALED_IN_AUTHENTICATOR = ("secret", "seed")


@transaction.atomic
def reseal_all() -> int:
    """All or none. Returns how many."""
    count = 0
    for row, name, secrets in _sealed(lock=True):
        fresh = {key: seal(unseal(sealed)) for key, sealed in secrets.items()}
        value = {**row.data, **fresh} if isinstance(row, Authenticator) else fresh[name]
        type(row)._base_manager.filter(pk=row.pk).update(**{name: value})
        count += len(fresh)
    return count


def all_readable() -> bool:
    try:
        for _, _, secrets in _sealed(lock=False):
            for sealed in secrets.values():
                unseal(sealed)
    except UnreadableSecret:
        return False
    return True


def _sealed(*, lock: bool) -> Iterator[tuple[Any, str, dict[str, str]]]:
    """A row, a column, and the sealed values in it. Our own such columns are named sealed_*."""

    def rows(model: Any) -> Any:
        return model._base_manager.select_for_update(no_key=True) if lock else model._base_manager.all()

    for model in apps.get_app_config("conversations").get_models():
        for name in (field.name for field in model._meta.fields if field.name.startswith("sealed_")):
            yield from ((row, name, {name: getattr(row, name)}) for row in rows(model) if getattr(row, name))
    for row in rows(Authenticator):
        yield row, "data", {key: row.data[key] for key in _SEALED_IN_AUTHENTICATOR if key in row.data}

"""Named locks in the database, for work that one process does at a time."""

from conversations.db.prepared import Prepared, Slot
from conversations.models import Lock

_if_free = Prepared(lambda: Lock.objects.select_for_update(skip_locked=True).filter(name=Slot("name")))


def try_lock(name: str) -> Lock | None:
    """Holds the named lock until the transaction ends. None while another process holds it."""
    if found := _if_free.objects(name=name):
        return found[0]
    lock, created = Lock.objects.get_or_create(name=name)
    return lock if created else None


def wait_for_lock(name: str) -> None:
    Lock.objects.select_for_update().get_or_create(name=name)

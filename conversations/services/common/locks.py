from conversations.db.prepared import Prepared, Slot
from conversations.models import Turn

_if_free = Prepared(lambda: Turn.objects.select_for_update(skip_locked=True).filter(name=Slot("name")))


def take_turn(name: str) -> Turn | None:
    """Holds the named lock until the transaction ends. None while another process holds it."""
    if found := _if_free.objects(name=name):
        return found[0]
    turn, created = Turn.objects.get_or_create(name=name)
    return turn if created else None


def wait_for_turn(name: str) -> None:
    Turn.objects.select_for_update().get_or_create(name=name)

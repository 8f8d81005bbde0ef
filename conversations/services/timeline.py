"""A conversation's entries as staff see them: notes, actions and unsent messages too."""

from dataclasses import dataclass

from django.db.models import Q, QuerySet

from conversations.models import Conversation, Message
from conversations.services import cursors, history

PAGE = 40
MAX_LIVE = 400
BEGINNING = cursors.encode("m", 0, 0)


@dataclass(frozen=True)
class Stretch:
    messages: list[Message]  # Oldest first
    previous: Message | None  # The entry before them, when there is older history
    targets: dict[str, Message]  # What they quote or react to, by Meta's id

    @property
    def start(self) -> str:
        return history.cursor_at(self.messages[0]) if self.messages and self.previous else BEGINNING


def page(conversation: Conversation, before: str | None = None) -> Stretch:
    found = list(_entries(conversation).filter(_older_than(before) if before else Q())[: PAGE + 1])
    return _stretch(conversation, found[:PAGE], found[PAGE] if len(found) > PAGE else None)


def since(conversation: Conversation, start: str) -> Stretch | None:
    """All from a stretch's start up to now. None once that has grown too long to draw again and again."""
    at, position = history.read_cursor(start)
    newer = Q(occurred_at__gte=at) & (Q(occurred_at__gt=at) | Q(position__gte=position))
    found = list(_entries(conversation).filter(newer)[: MAX_LIVE + 1])
    if len(found) > MAX_LIVE:
        return None
    return _stretch(conversation, found, _entries(conversation).filter(_older_than(start)).first())


def _entries(conversation: Conversation) -> QuerySet[Message]:
    entries = Message.objects.filter(conversation=conversation).order_by("-occurred_at", "-position")
    return entries.select_related("notification__api_key", "user", "media")


def _older_than(cursor: str) -> Q:
    at, position = history.read_cursor(cursor)
    return Q(occurred_at__lte=at) & (Q(occurred_at__lt=at) | Q(position__lt=position))


def _stretch(conversation: Conversation, newest_first: list[Message], previous: Message | None) -> Stretch:
    ids = {wamid: id_ for (_, wamid), id_ in history.quoted_ids(newest_first).items()}
    quoted = Message.objects.filter(conversation=conversation).in_bulk(ids.values())
    targets = {wamid: quoted[id_] for wamid, id_ in ids.items() if id_ in quoted}
    return Stretch(newest_first[::-1], previous, targets)

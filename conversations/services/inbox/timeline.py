"""A conversation's entries as staff see them: notes, actions and unsent messages too.

An open thread shows one unbroken page of entries, and draws all of it again at each change. The page grows
as its reader scrolls, up to a limit. After that it slides.
"""

from dataclasses import dataclass
from uuid import UUID

from django.db.models import Min, Q, QuerySet

from conversations.models import Conversation, Message
from conversations.services.common import cursors
from conversations.services.threads import history

STEP = 40
MAX_ENTRIES = 200
BEGINNING = cursors.encode("m", 0, 0)


@dataclass(frozen=True)
class Page:
    messages: list[Message]  # Oldest first
    previous: Message | None  # The entry before them, when there is older history
    has_newer: bool
    targets: dict[str, Message]  # What they quote or react to, by Meta's id
    seen: int  # The position up to which whoever draws this page has seen all that waits

    @property
    def start(self) -> str:
        return history.cursor_at(self.messages[0]) if self.messages and self.previous else BEGINNING


def latest(conversation: Conversation, start: str | None = None) -> Page:
    """Ends at the newest entry. It reaches back to `start` and to the oldest waiting message, if it can."""
    newest_first = _entries(conversation).reverse()
    found = list(newest_first.filter(_from(start))[:MAX_ENTRIES] if start else newest_first[:STEP])
    # Meta may deliver a message late, and it then sorts above newer ones.
    if (since := conversation.awaiting_since) and found and found[-1].occurred_at > since:
        found = list(newest_first.filter(occurred_at__gte=since)[:MAX_ENTRIES])
    return _page(conversation, found[::-1], has_newer=False)


def starting_at(conversation: Conversation, start: str, shift: int = 0) -> Page:
    """Begins `shift` entries after `start`, or before it when that is negative."""
    keys = _entries(conversation).values_list("occurred_at", "position", named=True)
    passed = (
        keys.filter(_before(start)).reverse()[:-shift]
        if shift < 0
        else keys.filter(_from(start))[: shift + 1]
    )
    if shift and passed:
        start = history.cursor_at(list(passed)[-1])
    found = list(_entries(conversation).filter(_from(start))[: MAX_ENTRIES + 1])
    return _page(conversation, found[:MAX_ENTRIES], has_newer=len(found) > MAX_ENTRIES)


def around(conversation: Conversation, message_id: UUID) -> Page:
    message = conversation.messages.filter(id=message_id).first()
    return starting_at(conversation, history.cursor_at(message), -STEP) if message else latest(conversation)


def _entries(conversation: Conversation) -> QuerySet[Message]:
    entries = Message.objects.filter(conversation=conversation).order_by("occurred_at", "position")
    return entries.select_related("notification__api_key", "user", "media")


def _before(cursor: str) -> Q:
    at, position = history.read_cursor(cursor)
    return Q(occurred_at__lte=at) & (Q(occurred_at__lt=at) | Q(position__lt=position))


def _from(cursor: str) -> Q:
    at, position = history.read_cursor(cursor)
    return Q(occurred_at__gte=at) & (Q(occurred_at__gt=at) | Q(position__gte=position))


def _page(conversation: Conversation, messages: list[Message], *, has_newer: bool) -> Page:
    ids = {wamid: id_ for (_, wamid), id_ in history.quoted_ids(messages).items()}
    quoted = Message.objects.filter(conversation=conversation).in_bulk(ids.values())
    targets = {wamid: quoted[id_] for wamid, id_ in ids.items() if id_ in quoted}
    earlier = _entries(conversation).filter(_before(history.cursor_at(messages[0]))) if messages else None
    # The conversation was read before its entries, so this never counts one that the page lacks.
    seen = conversation.last_position
    if has_newer:
        beyond = conversation.messages.filter(_from(history.cursor_at(messages[-1])), is_waiting=True)
        if first := beyond.aggregate(first=Min("position"))["first"]:
            seen = min(seen, first - 1)
    return Page(messages, earlier.last() if earlier is not None else None, has_newer, targets, seen)

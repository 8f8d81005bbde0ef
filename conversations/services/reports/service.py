"""How customers were served: one pass over a period's messages, following each conversation."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from math import ceil
from statistics import median
from uuid import UUID

from django.db.models import Count, OuterRef, Q, Subquery, Value
from django.db.models.functions import Coalesce
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from conversations import clock
from conversations.models import Conversation, Message
from conversations.models.notifications import NOT_AN_ANSWER, Kind
from conversations.services.common.window import WINDOW
from conversations.services.reports.periods import Period
from conversations.services.reports.tables import Column, Table

LATEST_RESPONSE = timedelta(days=7)  # How far past a period we look for the answers to what began in it
_LONG_AGO = datetime(1970, 1, 1, tzinfo=UTC)
# What the Business app sent has no notification.
_WENT_OUT = Q(direction="outbound") & ~Q(notification__status__in=NOT_AN_ANSWER) & ~Q(message_type="reaction")
_IS_REPLY = _WENT_OUT & (Q(notification__kind=Kind.REPLY) | Q(notification__isnull=True))
_IS_RESOLVE = Q(message_type="action", payload__action="resolve") & ~Q(payload__has_key="undone")


@dataclass(slots=True)
class _Thread:
    last_customer_at: datetime | None = None  # None once resolved
    is_awaiting: bool = False
    opened_at: datetime | None = None  # Until its first response
    waiting_since: datetime | None = None  # Their oldest message since the last reply or resolve
    handoff_at: datetime | None = None


def _already_waiting(period: Period) -> dict[UUID, _Thread]:
    """Customers who write in the period, and whose last messages before the pass were never answered."""
    earlier = Message.objects.filter(occurred_at__lt=period.start - WINDOW)
    answers = earlier.filter(_IS_REPLY | _IS_RESOLVE, conversation=OuterRef(OuterRef("id")))
    answered_at = Coalesce(
        Subquery(answers.order_by("-occurred_at").values("occurred_at")[:1]), Value(_LONG_AGO)
    )
    unanswered = earlier.filter(conversation=OuterRef("id"), needs_reply=True, occurred_at__gt=answered_at)
    writers = Conversation.objects.filter(
        id__in=period.messages().filter(needs_reply=True).values("conversation")
    )
    found = writers.values_list("id", Subquery(unanswered.order_by("occurred_at").values("occurred_at")[:1]))
    return {key: _Thread(waiting_since=since) for key, since in found if since}


class _Tally:
    def __init__(self, period: Period) -> None:
        self.period = period
        self.counts: Counter[tuple[date, str]] = Counter()
        self.waits: dict[tuple[str, str], list[int]] = defaultdict(list)
        threads: dict[UUID, _Thread] = defaultdict(_Thread, _already_waiting(period))
        actions = period.messages().filter(_IS_RESOLVE, direction="internal")
        for at, author, payload in actions.values_list("occurred_at", "author", "payload").iterator():
            self._count(at, "resolved")
            if payload.get("opened_at"):
                opened_at = datetime.fromisoformat(payload["opened_at"])
                who = payload.get("handled_by") or ("human" if author == Message.Author.HUMAN else "ai")
                self._time("resolution", who, opened_at, at, counted_at=at)

        is_turn = Q(message_type="handoff") | _IS_RESOLVE
        found = period.messages(before=WINDOW, after=LATEST_RESPONSE).filter(
            Q(needs_reply=True) | Q(is_turn, direction="internal") | _IS_REPLY
        )
        fields = ("conversation_id", "occurred_at", "direction", "message_type", "author")
        for key, at, direction, kind, author in (
            found.order_by("occurred_at", "position").values_list(*fields).iterator()
        ):
            thread = threads[key]
            self._close_window(thread, at)
            if direction == Message.Direction.INBOUND:
                self._customer_writes(thread, at)
            elif direction == Message.Direction.OUTBOUND:
                self._we_reply(thread, at, author)
            elif kind == "handoff":
                self._count(at, "handoffs")
                thread.handoff_at = thread.handoff_at or at
            else:
                threads[key] = _Thread()
        now = clock.now()
        for thread in threads.values():
            self._close_window(thread, now)

    def _close_window(self, thread: _Thread, now: datetime) -> None:
        if thread.is_awaiting and thread.last_customer_at and thread.last_customer_at + WINDOW <= now:
            self._count(thread.last_customer_at + WINDOW, "unanswered")
            thread.is_awaiting = False

    def _customer_writes(self, thread: _Thread, at: datetime) -> None:
        if thread.last_customer_at is None or thread.last_customer_at + WINDOW <= at:
            self._count(at, "opened")
            thread.opened_at = at
        thread.last_customer_at, thread.is_awaiting = at, True
        thread.waiting_since = thread.waiting_since or at

    def _we_reply(self, thread: _Thread, at: datetime, author: str) -> None:
        if thread.opened_at and thread.waiting_since:
            self._time("first_response", author, thread.waiting_since, at, counted_at=thread.opened_at)
        if thread.handoff_at and author == Message.Author.HUMAN:
            self._time("after_handoff", author, thread.handoff_at, at, counted_at=thread.handoff_at)
            thread.handoff_at = None
        thread.opened_at, thread.waiting_since, thread.is_awaiting = None, None, False

    def _count(self, at: datetime, what: str) -> None:
        self.counts[self.period.day_of(at), what] += 1

    def _time(
        self, measure: str, who: str, since: datetime, until: datetime, *, counted_at: datetime
    ) -> None:
        if self.period.start <= counted_at < self.period.end:
            self.waits[measure, who].append(max(0, int((until - since).total_seconds())))


def conversations(period: Period) -> list[Table]:
    tally = _Tally(period)
    columns = [
        Column("opened", pgettext("conversations", "Opened"), charted=True),
        Column("resolved", pgettext("conversations", "Resolved"), charted=True),
        Column("handoffs", _("Handoffs"), charted=True),
        Column("unanswered", _("Windows closed unanswered"), charted=True),
    ]
    by_day = Table(
        "conversations",
        _("Conversations by day"),
        _("One opens when a customer writes after it was resolved, or after 24 hours of their silence."),
        [Column("day", _("Day"), "day"), *columns],
        [[day, *(tally.counts[day, column.key] for column in columns)] for day in period.days],
    )
    measures = {
        ("first_response", "human"): _("First response, people"),
        ("first_response", "ai"): _("First response, agents"),
        ("after_handoff", "human"): _("Response after a handoff"),
        ("resolution", "human"): _("Resolution, people"),
        ("resolution", "ai"): _("Resolution, agents"),
    }
    times = Table(
        "times",
        _("Response and resolution times"),
        _("Clock time, nights included. A reply that failed or was cancelled answers no one."),
        [
            Column("measure", _("Measure"), "text"),
            Column("count", _("Conversations")),
            Column("median_seconds", _("Median"), "seconds", charted=True),
            Column("p90_seconds", _("9 in 10 within"), "seconds"),
            Column("mean_seconds", _("Average"), "seconds"),
        ],
        [[label, *_summary(sorted(tally.waits[key]))] for key, label in measures.items()],
    )
    return [by_day, times]


def _summary(waits: list[int]) -> list[int | None]:
    if not waits:
        return [0, None, None, None]
    return [
        len(waits),
        round(median(waits)),
        waits[ceil(len(waits) * 0.9) - 1],
        round(sum(waits) / len(waits)),
    ]


def messages(period: Period) -> list[Table]:
    senders = {
        "received": _("From customers"),
        "human": _("From people"),
        "ai": _("From agents"),
        "api": _("Notifications"),
        "campaign": _("Campaigns"),
    }
    rows = []
    for day in period.days:  # A range of the index for each; SQLite has no time zones to group by.
        found = (
            Period(period.tenant, day, day).messages().filter(in_history=True).exclude(message_type="system")
        )
        counts = dict(found.values_list("author").annotate(Count("author")))
        rows.append([day, *(counts.get("" if key == "received" else key, 0) for key in senders)])
    columns = [
        Column("day", _("Day"), "day"),
        *(Column(k, label, charted=True) for k, label in senders.items()),
    ]
    note = _("By author. Private notes, and scheduled, held and cancelled messages, are left out.")
    return [Table("messages", _("Messages by day"), note, columns, rows, stacked=True)]

"""The inbox's views of a tenant's conversations. Each has a partial index, and counts stop at a cap."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from uuid import UUID

from django.db.models import F, OuterRef, Q, QuerySet, Subquery
from django.db.models.expressions import Combinable

from conversations import clock
from conversations.models import Conversation, Message, Notification, Tenant, User
from conversations.models.conversations import WAITING, WAITING_SINCE
from conversations.models.notifications import TROUBLED
from conversations.services import shapes, window
from conversations.services.arguments import Arguments

VIEWS = ("needs", "mine", "unassigned", "ai", "closing", "failed", "resolved", "all")
COUNT_CAP = 999
CLOSING_WITHIN = timedelta(hours=2)
FAILURES_SHOWN_FOR = timedelta(days=30)
MAX_FAILURES = 2000
_ORDER: dict[str, tuple[str | Combinable, str]] = {
    "needs": (WAITING_SINCE, "id"),
    "closing": ("last_customer_at", "id"),
}


@dataclass(frozen=True)
class Selection:
    view: str = "needs"
    q: str = ""
    number: UUID | None = None
    label: UUID | None = None
    assignee: int | None = None

    @classmethod
    def read(cls, arguments: Arguments) -> "Selection":
        return cls(
            view=arguments.choice("view", VIEWS) or "needs",
            q=arguments.text("q", 200) or "",
            number=arguments.uuid("number"),
            label=arguments.uuid("label"),
            assignee=read_user_id(arguments, "assignee"),
        )


def read_user_id(arguments: Arguments, name: str) -> int | None:
    number = arguments.number(name, 1, 2**53)
    return None if number is None else int(number)


class Inbox:
    def __init__(self, tenant: Tenant, user: User, selection: Selection) -> None:
        self.tenant, self.user, self.selection, self.now = tenant, user, selection, clock.now()

    def filtered(self) -> QuerySet[Conversation]:
        chosen = self.selection
        found = Conversation.objects.filter(tenant=self.tenant).order_by("-recency", "-id")
        if chosen.number:
            found = found.filter(account_id=chosen.number)
        if chosen.label:
            found = found.filter(labels=chosen.label)
        if chosen.assignee:
            found = found.filter(assignee_id=chosen.assignee, resolved_at=None)
        return found

    def view(self, name: str) -> QuerySet[Conversation]:
        found = self.filtered().filter(self._condition(name))
        return found.order_by(*_ORDER[name]) if name in _ORDER else found

    def counts(self) -> dict[str, int]:
        """A count over COUNT_CAP means "more than that"."""
        return {name: self.view(name).values("id")[: COUNT_CAP + 1].count() for name in VIEWS}

    def unread_count(self) -> int:
        """Among the first of those that need a person, whatever the filters."""
        needing = Inbox(self.tenant, self.user, Selection()).view("needs")
        return sum(map(bool, needing.values_list("unread_count", flat=True)[: COUNT_CAP + 1]))

    @cached_property
    def failed(self) -> set[UUID]:
        """Resolving a conversation dismisses its failures. Those of campaigns show with the campaign."""
        since = clock.microseconds(self.now - FAILURES_SHOWN_FOR)
        recent = Notification.objects.filter(TROUBLED, tenant=self.tenant, position__gt=since)
        open_ones = recent.filter(position__gt=F("conversation__resolved_position")).order_by("-position")
        return set(open_ones.values_list("conversation_id", flat=True)[:MAX_FAILURES])

    def _condition(self, name: str) -> Q:
        opened_after = self.now - window.WINDOW
        match name:
            case "needs":
                patience = timedelta(minutes=self.tenant.ai_wait_minutes)
                return WAITING & (
                    Q(with_ai=False)
                    | Q(human_until__gt=self.now)
                    | Q(awaiting_since__lte=self.now - patience)
                    | Q(handoff_at__isnull=False)
                )
            case "mine":
                return Q(assignee=self.user, resolved_at=None)
            case "unassigned":
                return Q(opened_at__isnull=False, assignee=None, with_ai=False)
            case "ai":
                return Q(with_ai=True) & ~Q(human_until__gt=self.now)
            case "closing":  # But not each chat that an agent has answered and left open
                return Q(
                    opened_at__isnull=False,
                    last_customer_at__gt=opened_after,
                    last_customer_at__lte=opened_after + CLOSING_WITHIN,
                ) & (Q(with_ai=False) | WAITING)
            case "failed":
                return Q(id__in=self.failed)
            case "resolved":
                return Q(resolved_at__isnull=False)
        return Q()


def last_messages(ids: list[UUID]) -> dict[UUID, Message]:
    thread = Message.objects.filter(conversation=OuterRef("id"), in_history=True)
    newest = Subquery(thread.order_by("-occurred_at", "-position").values("id")[:1])
    message_ids = Conversation.objects.filter(id__in=ids).annotate(newest=newest).values("newest")
    return {message.conversation_id: message for message in Message.objects.filter(id__in=message_ids)}


def standing(conversation: Conversation, now: datetime) -> str:
    """One word for where a conversation stands: resolved, handoff, human, ai or open."""
    if conversation.resolved_at:
        return "resolved"
    return "handoff" if conversation.handoff_at else shapes.handled_by(conversation, now) or "open"

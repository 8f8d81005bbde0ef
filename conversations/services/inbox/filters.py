"""The inbox's views of a tenant's conversations. Each has a partial index, and counts stop at a cap."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from typing import Annotated, Any
from uuid import UUID

from django.db import models
from django.db.models import Q, QuerySet, Subquery
from django.db.models.expressions import Combinable

from conversations import clock
from conversations.db.prepared import Prepared, Slot
from conversations.models import Conversation, Message, Notification, Tenant, User
from conversations.models.conversations import WAITING, WAITING_SINCE, Reason
from conversations.services.common import window
from conversations.services.common.handling import handled_by, held_by_staff
from conversations.services.common.inputs import Input, UserId
from conversations.services.common.schemas import OneOf
from conversations.services.inbox import search

VIEWS = ("needs", "mine", "unassigned", "ai", "closing", "failed", "resolved", "all")
FILTERS: dict[str, type[models.Field]] = {
    "number": models.UUIDField,
    "label": models.UUIDField,
    "assignee": models.BigIntegerField,
}
COUNT_CAP = 999
CLOSING_WITHIN = timedelta(hours=2)
FAILURES_SHOWN_FOR = timedelta(days=30)
MAX_FAILURES = 2000
_ORDER: dict[str, tuple[str | Combinable, str]] = {
    "needs": (WAITING_SINCE, "id"),
    "closing": ("last_customer_at", "id"),
}
_tenant = Slot("tenant", models.UUIDField)


@dataclass(frozen=True)
class Selection(Input):
    view: Annotated[str, OneOf(VIEWS)] = "needs"
    q: search.SearchText = ""
    number: UUID | None = None
    label: UUID | None = None
    assignee: UserId | None = None


def _condition(view: str) -> Q:
    now = Slot("now", models.DateTimeField)
    match view:
        case "needs":
            return WAITING & (
                Q(with_ai=False)
                | held_by_staff(now)
                | Q(awaiting_since__lte=Slot("patience_over", models.DateTimeField))
                | Q(needs_person_since__isnull=False)
            )
        case "mine":
            return Q(assignee_id=Slot("user", models.BigIntegerField), resolved_at=None)
        case "unassigned":
            return Q(opened_at__isnull=False, assignee=None, with_ai=False)
        case "ai":
            return (
                Q(with_ai=True, resolved_at=None)
                & ~held_by_staff(now)
                & ~Q(needs_person_reason=Reason.HANDOFF.value)
            )
        case "closing":  # But not each chat that an agent has answered and left open
            return Q(
                opened_at__isnull=False,
                last_customer_at__gt=Slot("opened_after", models.DateTimeField),
                last_customer_at__lte=Slot("closing_before", models.DateTimeField),
            ) & (Q(with_ai=False) | WAITING)
        case "failed":
            return Q(id__any=Slot(view, models.UUIDField))
        case "resolved":
            return Q(resolved_at__isnull=False)
    return Q()


def _narrowing(chosen: dict[str, Any]) -> Q:
    """The values may be slots."""
    conditions = {
        "number": Q(account_id=chosen.get("number")),
        "label": Q(labels=chosen.get("label")),
        "assignee": Q(assignee_id=chosen.get("assignee"), resolved_at=None),
    }
    return Q(*(conditions[name] for name in chosen))


def _view(view: str, filters: tuple[str, ...]) -> QuerySet[Conversation]:
    slots = {name: Slot(name, FILTERS[name]) for name in filters}
    found = Conversation.objects.filter(_condition(view), _narrowing(slots), tenant_id=_tenant)
    return found.order_by(*_ORDER.get(view, ("-recency", "-id")))


class _Count(Subquery):
    template = "(SELECT count(%(counted)s) FROM (%(subquery)s) capped)"
    output_field = models.IntegerField()


@cache
def _ids_query(view: str, filters: tuple[str, ...]) -> Prepared[Conversation]:
    # A common label is found soonest down the view, and a rare one from the label.
    return Prepared(lambda: _view(view, filters).values_list("id"), keep_plan=not filters)


@cache
def _counts_query(filters: tuple[str, ...]) -> Prepared[Tenant]:
    counts = {view: _Count(_view(view, filters).values("id")[: COUNT_CAP + 1], counted="*") for view in VIEWS}
    needing = _view("needs", ()).values("unread_count")[: COUNT_CAP + 1]
    counts["unread"] = _Count(needing, counted="NULLIF(unread_count, 0)")
    return Prepared(
        lambda: Tenant.objects.filter(id=_tenant).annotate(**counts).values_list(*counts),
        keep_plan=not filters,
    )


_failures = Prepared(
    lambda: (
        Notification.objects.filter(
            tenant_id=_tenant,
            failed_position__isnull=False,
            failed_position__gt=Slot("since", models.BigIntegerField),
        )
        .order_by("-failed_position")
        .values_list("conversation_id")
    )
)


class Inbox:
    def __init__(self, tenant: Tenant, user: User, selection: Selection) -> None:
        self.selection, now = selection, clock.now()
        chosen = {name: value for name in FILTERS if (value := getattr(selection, name))}
        since = clock.microseconds(now - FAILURES_SHOWN_FOR)
        self.failed: set[UUID] = set(_failures.column(MAX_FAILURES, tenant=tenant.id, since=since))
        self._search = search.Search(tenant.id, selection.q) if selection.q else None
        self._chosen, self._filters = chosen, tuple(chosen)
        self._values = {
            **chosen,
            "tenant": tenant.id,
            "user": user.pk,
            "now": now,
            "patience_over": now - timedelta(minutes=tenant.ai_wait_minutes),
            "opened_after": now - window.WINDOW,
            "closing_before": now - window.WINDOW + CLOSING_WITHIN,
            "failed": self.failed,
        }

    def ids(self, limit: int, skip: int = 0) -> list[UUID]:
        """A search looks in every view."""
        if self._search:
            return self._search.ids(_narrowing(self._chosen), limit, skip)
        return _ids_query(self.selection.view, self._filters).column(limit, skip=skip, **self._values)

    def matches(self, ids: list[UUID]) -> dict[UUID, Message]:
        return self._search.matches(ids) if self._search else {}

    def counts(self) -> dict[str, int]:
        """Of each view, where over COUNT_CAP means "more than that", and of `unread`.

        The unread are among the first of those that need a person, whatever the filters.
        """
        return _counts_query(self._filters).rows(**self._values)[0]._asdict()


def inbox_status(conversation: Conversation, now: datetime) -> str:
    """One word for where a conversation stands: resolved, a reason to need a person, human, ai or open."""
    if conversation.resolved_at:
        return "resolved"
    return conversation.needs_person_reason or handled_by(conversation, now) or "open"

"""Lists and describes conversations, for MCP and the API."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from typing import Annotated, Any, NotRequired
from uuid import UUID

from django.db import models
from django.db.models import F, Q

from conversations import clock
from conversations.db.prepared import Prepared, Slot
from conversations.models import Conversation
from conversations.services.common import cursors, window
from conversations.services.common.actors import Actor
from conversations.services.common.handling import held_by_staff
from conversations.services.common.inputs import PageQuery
from conversations.services.common.representations import ConversationJson, Page, conversation_json
from conversations.services.common.schemas import OneOf
from conversations.services.inbox import search
from conversations.services.templates.representations import FallbackTemplateJson
from conversations.services.templates.usage import usable_fallbacks
from conversations.services.threads import access

CLOSING_SOON = timedelta(hours=1)
_CUSTOMER = {"customer_phone": F("customer__phone"), "customer_name": F("customer__name")}
_COLUMNS = (
    *("id", "account_id", "updated_at", "recency", "last_customer_at", "awaiting_since"),
    *("with_ai", "human_until", "resolved_at", "scheduled_reply_at", *_CUSTOMER),
)


def _conditions() -> dict[str, Q]:
    opened_after = Slot("opened_after", models.DateTimeField)
    recency = Slot("recency", models.BigIntegerField)
    return {
        # An open window implies a recent message, which lets the scan of the index stop early.
        "open": Q(last_customer_at__gt=opened_after, recency__gt=Slot("recent", models.BigIntegerField)),
        "closed": Q(last_customer_at__lte=opened_after) | Q(last_customer_at=None),
        # After a failed reply it stays out until the customer writes, or an agent would retry for ever.
        "awaiting": Q(awaiting_since__isnull=False, last_customer_position__gte=F("failed_reply_position"))
        & ~held_by_staff(Slot("now", models.DateTimeField)),
        "caller": Q(customer__phone_key=Slot("phone_key")),
        "cursor": Q(recency__lte=recency) & (Q(recency__lt=recency) | Q(id__lt=Slot("id", models.UUIDField))),
    }


@cache
def _query(conditions: tuple[str, ...], lookups: tuple[str, ...]) -> Prepared[Conversation]:
    # A caller's few conversations are found from their phone: the tenant's index would be walked whole.
    tenant = "customer__tenant_id" if "caller" in conditions else "tenant_id"
    return Prepared(
        lambda: (
            Conversation.objects.filter(**{tenant: Slot("tenant", models.UUIDField)})
            .filter(*(_conditions()[name] for name in conditions))
            .filter(*((f"customer__{lookup}", Slot(f"term{n}")) for n, lookup in enumerate(lookups)))
            .annotate(**_CUSTOMER)
            .order_by("-recency", "-id")
            .values_list(*_COLUMNS)
        ),
        # A common term is found soonest down the list, and a rare one through the trigram index.
        keep_plan=not lookups,
    )


@dataclass(frozen=True)
class ConversationQuery(PageQuery):
    awaiting_reply: bool = False
    window: Annotated[str, OneOf(["open", "closed", "all"])] = "all"
    q: search.SearchText = ""
    """Part of the customer's phone or name."""


class ConversationPage(Page):
    conversations: list[ConversationJson]


class ConversationDetail(ConversationJson):
    fallback_templates: NotRequired[list[FallbackTemplateJson]]


def list_conversations(actor: Actor, query: ConversationQuery) -> ConversationPage:
    now, limit = clock.now(), query.limit
    conditions, values = _filters(actor, query, now)
    terms = search.customer_terms(query.q)
    values |= {f"term{n}": term for n, (_, term) in enumerate(terms)}
    prepared = _query(tuple(conditions), tuple(lookup for lookup, _ in terms))
    rows = prepared.rows(limit + 1, tenant=actor.tenant_id, **values)
    last = rows[limit - 1] if len(rows) > limit else None
    return {
        "conversations": [conversation_json(row, now) for row in rows[:limit]],
        "next_cursor": cursors.encode("c", last.recency, last.id.int) if last else None,
    }


def _filters(actor: Actor, query: ConversationQuery, now: datetime) -> tuple[list[str], dict[str, Any]]:
    opened_after = now - window.WINDOW
    values: dict[str, Any] = {
        "now": now,
        "opened_after": opened_after,
        "recent": clock.microseconds(opened_after),
    }
    conditions = [] if query.window == "all" else [query.window]
    if query.awaiting_reply:
        conditions.append("awaiting")
    if actor.only_phone_key is not None:
        conditions.append("caller")
        values["phone_key"] = actor.only_phone_key
    if query.cursor:
        recency, last_id = cursors.decode("c", query.cursor, cursors.BIGINT, cursors.UUID_INT)
        conditions.append("cursor")
        values |= {"recency": recency, "id": UUID(int=last_id)}
    return conditions, values


def describe_conversation(actor: Actor, conversation_id: UUID) -> ConversationDetail:
    now = clock.now()
    conversation = access.get_conversation(actor, conversation_id)
    detail: ConversationDetail = {**conversation_json(conversation, now)}
    if not window.is_open(conversation, now + CLOSING_SOON):
        detail["fallback_templates"] = usable_fallbacks(conversation)
    return detail

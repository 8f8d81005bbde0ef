"""An open conversation: its header, thread and details."""

from datetime import UTC, datetime, time, timedelta
from typing import Annotated, Any
from uuid import UUID

from django.http import HttpResponse, QueryDict
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.utils import timezone

from conversations import clock
from conversations.file_responses import media_response
from conversations.models import Conversation
from conversations.panel import wording
from conversations.panel.access import PanelRequest, panel_view
from conversations.panel.entries import arrange
from conversations.services.common import window
from conversations.services.common.handling import handled_by
from conversations.services.common.inputs import (
    Cursor,
    read,
)
from conversations.services.common.schemas import OneOf
from conversations.services.contacts import consent
from conversations.services.inbox import colleagues, timeline, typing_indicators
from conversations.services.inbox.filters import inbox_status
from conversations.services.media import downloads
from conversations.services.sending import idempotency, staff_replies
from conversations.services.threads import access
from conversations.text import clean

MAX_OUTBOX_KEYS = 50
_SHIFTS = {"older": -timeline.STEP, "none": 0, "newer": timeline.STEP}


@panel_view()
def pane(request: PanelRequest, conversation_id: UUID) -> HttpResponse:
    return render(request, "panel/conversation/pane.html", opened_context(request, conversation_id))


@panel_view()
def update(request: PanelRequest, conversation_id: UUID) -> HttpResponse:
    """All but the composer. After a merge it shows another conversation, which the page then opens."""
    return render(request, "panel/conversation/update.html", _context(request, conversation_id))


@panel_view()
def media(request: PanelRequest, conversation_id: UUID, message_id: UUID) -> HttpResponseBase:
    return media_response(request, downloads.open_media(request.actor, conversation_id, message_id))


def opened_context(request: PanelRequest, conversation_id: UUID) -> dict[str, Any]:
    context = _context(request, conversation_id)
    name = wording.first_name(context["customer"])
    saved = request.tenant.saved_replies.order_by("shortcut").values_list("shortcut", "text")
    return context | {
        "saved_replies": [(shortcut, _addressed(text, name)) for shortcut, text in saved],
        "merged_ids": context["conversation"].merged.values_list("id", flat=True),
    }


def _addressed(text: str, name: str) -> str:
    return text.replace("{name}", name) if name else text.replace(" {name}", "").replace("{name}", "")


def _page(conversation: Conversation, given: QueryDict) -> timeline.Page:
    if message_id := read(given, "message", UUID | None):
        return timeline.around(conversation, message_id)
    start = read(given, "start", Cursor)
    if start and (move := read(given, "move", Annotated[str, OneOf(_SHIFTS)] | None)):
        return timeline.starting_at(conversation, start, _SHIFTS[move])
    return timeline.latest(conversation, start)


def _context(request: PanelRequest, conversation_id: UUID) -> dict[str, Any]:
    # Read before the thread, so that the page never drops a message from its outbox before it can draw it.
    keys = [clean(key) for key in request.GET.getlist("key")[:MAX_OUTBOX_KEYS]]
    stored_keys = idempotency.used_keys(request.tenant.id, keys)
    conversation, now = access.get_conversation(request.actor, conversation_id), clock.now()
    page, window_open = (
        _page(conversation, request.GET),
        window.is_open_at_meta(conversation, now),
    )
    return {
        "conversation": conversation,
        "customer": conversation.customer,
        "page": page,
        "entries": arrange(page),
        "stored_keys": stored_keys,
        "inbox_status": inbox_status(conversation, now),
        "is_held": handled_by(conversation, now) == "human",
        "window_open": window_open,
        "has_answer_waiting": not window_open and staff_replies.has_answer_waiting(conversation),
        "closes_at": window.closes_at(conversation),
        "outdated_at": clock.utc_timestamp(_outdated_at(conversation, now)),
        "opted_out": consent.is_opted_out(conversation.customer),
        "typing": typing_indicators.others_typing(request.actor, conversation),
        "colleagues": colleagues.list_colleagues(request.actor),
        "own_labels": conversation.labels.order_by("name"),
        "labels": request.tenant.labels.order_by("name"),
    }


def _outdated_at(conversation: Conversation, now: datetime) -> datetime:
    """When time alone will change what is shown: the hold ends, the window closes, or today is yesterday."""
    tomorrow = timezone.localdate(now) + timedelta(days=1)
    midnight = timezone.make_aware(datetime.combine(tomorrow, time())).astimezone(UTC)
    moments = (conversation.human_until, window.closes_at(conversation), midnight)
    return min(moment for moment in moments if moment and moment > now)

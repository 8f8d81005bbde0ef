"""An open conversation: its header, thread and details."""

from datetime import UTC, datetime, time, timedelta
from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.utils import timezone
from django_htmx.http import HttpResponseClientRefresh

from conversations import clock
from conversations.models import Conversation
from conversations.panel import wording
from conversations.panel.access import PanelRequest, panel_view
from conversations.panel.entries import arrange
from conversations.services import access, consent, downloads, teamwork, timeline, window
from conversations.services.arguments import Arguments
from conversations.services.handling import handled_by
from conversations.services.inbox import standing


@panel_view()
def pane(request: PanelRequest, conversation_id: UUID) -> HttpResponse:
    return render(request, "panel/conversation/pane.html", opened_context(request, conversation_id))


@panel_view()
def update(request: PanelRequest, conversation_id: UUID) -> HttpResponse:
    conversation = access.get_conversation(request.actor, conversation_id)
    start = Arguments(request.GET).text("start", 200) or timeline.BEGINNING
    stretch = timeline.since(conversation, start)
    if stretch is None or conversation.id != conversation_id:  # Too long, or merged into another
        return HttpResponseClientRefresh()
    context = _context(request, conversation) | {"entries": arrange(stretch)}
    return render(request, "panel/conversation/update.html", context)


@panel_view()
def older(request: PanelRequest, conversation_id: UUID) -> HttpResponse:
    conversation = access.get_conversation(request.actor, conversation_id)
    stretch = timeline.page(conversation, Arguments(request.GET).text("before", 200))
    context = {"conversation": conversation, "stretch": stretch, "entries": arrange(stretch)}
    return render(request, "panel/conversation/older.html", context)


@panel_view()
def media(request: PanelRequest, conversation_id: UUID, message_id: UUID) -> HttpResponseBase:
    return downloads.media_response(request, request.actor, conversation_id, message_id)


def opened_context(request: PanelRequest, conversation_id: UUID) -> dict[str, Any]:
    conversation = access.get_conversation(request.actor, conversation_id)
    stretch, name = timeline.page(conversation), wording.first_name(conversation.customer)
    saved = request.tenant.saved_replies.order_by("shortcut").values_list("shortcut", "text")
    return _context(request, conversation) | {
        "stretch": stretch,
        "entries": arrange(stretch),
        "saved_replies": [(shortcut, _addressed(text, name)) for shortcut, text in saved],
    }


def _addressed(text: str, name: str) -> str:
    return text.replace("{name}", name) if name else text.replace(" {name}", "").replace("{name}", "")


def _context(request: PanelRequest, conversation: Conversation) -> dict[str, Any]:
    now = clock.now()
    return {
        "conversation": conversation,
        "customer": conversation.customer,
        "standing": standing(conversation, now),
        "is_held": handled_by(conversation, now) == "human",
        "window_open": window.is_open(conversation, now),
        "closes_at": window.closes_at(conversation),
        "outdated_at": clock.on_wire(_outdated_at(conversation, now)),
        "opted_out": consent.is_opted_out(conversation.customer),
        "typing": teamwork.others_typing(request.actor, conversation),
        "colleagues": teamwork.colleagues(request.actor),
        "own_labels": conversation.labels.order_by("name"),
        "labels": request.tenant.labels.order_by("name"),
    }


def _outdated_at(conversation: Conversation, now: datetime) -> datetime:
    """When time alone will change what is shown: the hold ends, the window closes, or today is yesterday."""
    tomorrow = timezone.localdate(now) + timedelta(days=1)
    midnight = timezone.make_aware(datetime.combine(tomorrow, time())).astimezone(UTC)
    moments = (conversation.human_until, window.closes_at(conversation), midnight)
    return min(moment for moment in moments if moment and moment > now)

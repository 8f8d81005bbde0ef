"""Sending from an open conversation."""

import re
from datetime import datetime
from typing import Any
from urllib.parse import unquote
from uuid import UUID

from django.http import HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from conversations import clock
from conversations.panel import wording
from conversations.panel.access import PanelRequest, panel_view
from conversations.panel.actions import done
from conversations.panel.template_picker import TemplatePicker
from conversations.services import access, replies, uploads
from conversations.services.arguments import Arguments, missing
from conversations.services.refusals import Invalid, Refusal
from conversations.services.reply_content import read_content
from conversations.whatsapp import media_types

# What the composer wrote, which the template dialog carries along.
WRITTEN = (
    *("text", "message_type", "media_id", "caption", "filename", "place", "location_name", "address"),
    *("reply_to_message_id", "when", "idempotency_key"),
)
_COORDINATES = re.compile(r"(?<![\d.])(-?\d{1,2}(?:\.\d+)?)\s*,[\s+]*(-?\d{1,3}(?:\.\d+)?)(?![\d.])")
_PIN = re.compile(r"!3d(-?[\d.]+)!4d(-?[\d.]+)")  # In a Google Maps link; the other pair is the map's centre


@require_POST
@panel_view()
def send(request: PanelRequest, conversation_id: UUID) -> HttpResponse:
    """204 once it is queued. When it needs a template, the answer is the dialog to choose one."""
    try:
        replies.reply(request.actor, conversation_id, Arguments(_reply_arguments(request)))
    except Refusal as refusal:
        if refusal.code != "window_closed":
            raise
        return _template_dialog(request, conversation_id)
    return done()


@require_POST
@panel_view()
def choose_template(request: PanelRequest, conversation_id: UUID) -> HttpResponse:
    return _template_dialog(request, conversation_id)


@require_POST
@panel_view()
def send_template(request: PanelRequest, conversation_id: UUID) -> HttpResponse:
    picker = TemplatePicker(access.get_conversation(request.actor, conversation_id).customer, request.POST)
    arguments = _reply_arguments(request) | {
        "fallback_template_id": request.POST.get("template"),
        "fallback_parameters": picker.values,
        "send_when_reopened": request.POST.get("send_when_reopened"),
        "as_template": True,
    }
    replies.reply(request.actor, conversation_id, Arguments(arguments))
    return done()


@require_POST
@panel_view()
def upload(request: PanelRequest, conversation_id: UUID) -> HttpResponse:
    if "file" not in request.FILES:
        raise missing("file")
    file = uploads.upload_media(request.actor, conversation_id, request.FILES.getlist("file")[0])
    kind = media_types.kind_of(file.mime_type)
    return JsonResponse({"media_id": file.media_id, "filename": file.filename, "message_type": kind})


def _template_dialog(request: PanelRequest, conversation_id: UUID) -> HttpResponse:
    conversation = access.get_conversation(request.actor, conversation_id)
    arguments = _reply_arguments(request)
    content = read_content(Arguments(arguments))
    carried = {"idempotency_key": clock.new_id()} | _written(request)
    context = {
        "conversation": conversation,
        "picker": TemplatePicker(conversation.customer, request.POST),
        "carried": carried.items(),
        "content": content,
        "content_words": content and wording.summary(content.message_type, content.payload),
        "send_at": arguments.get("send_at"),
        "will_wait": "template" not in request.POST or "send_when_reopened" in request.POST,
    }
    return render(request, "panel/dialogs/template.html", context)


def _written(request: PanelRequest) -> dict[str, Any]:
    return {name: request.POST[name] for name in WRITTEN if name in request.POST}


def _reply_arguments(request: PanelRequest) -> dict[str, Any]:
    written, given = _written(request), Arguments(request.POST)
    if place := given.text("place", 2000):
        written["latitude"], written["longitude"] = coordinates(place)
    if when := given.text("when", 32):
        written["send_at"] = _local_time(when)
    return written


def coordinates(place: str) -> tuple[str, str]:
    if match := _PIN.search(place) or _COORDINATES.search(unquote(place)):
        return match[1], match[2]
    raise Invalid("place", _("Give coordinates such as -0.1807, -78.4678, or a map link that holds them."))


def _local_time(typed: str) -> datetime:
    try:
        moment = timezone.make_aware(datetime.fromisoformat(typed))
    except ValueError:
        moment = None
    if moment is None or moment <= clock.now():
        raise Invalid("when", _("Choose a time that is still to come."))
    return moment

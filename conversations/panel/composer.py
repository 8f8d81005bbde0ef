"""Sending from an open conversation, and the dialogs that lead to it."""

from contextlib import suppress
from datetime import datetime
from typing import Annotated, Any
from uuid import UUID

from annotated_types import MaxLen
from django.http import HttpResponse, JsonResponse, QueryDict
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from conversations.models import Conversation, Notification
from conversations.panel import places, wording
from conversations.panel.access import PanelRequest, panel_view
from conversations.panel.answers import dialog, done, read_position
from conversations.panel.template_picker import TemplatePicker
from conversations.services.common.inputs import (
    IdempotencyKey,
    Time,
    read,
)
from conversations.services.common.refusals import Invalid, Refusal, missing
from conversations.services.media import uploads
from conversations.services.sending import staff_replies
from conversations.services.sending.reply_content import build_content
from conversations.services.sending.reply_fields import MAX_CAPTION, ContentFields
from conversations.services.sending.staff_replies import Answer
from conversations.services.threads import access
from conversations.whatsapp.content import Content

MAX_FILES = 30
_WITHOUT_CAPTION = ("audio", "sticker")


@require_POST
@panel_view()
def send(request: PanelRequest, conversation_id: UUID) -> HttpResponse:
    """When the answer needs a template, the response is the dialog to choose one."""
    given, parts, template = request.POST, _parts(request), None
    conversation = access.get_conversation(request.actor, conversation_id)
    if "template" in request.POST:
        picker = TemplatePicker(conversation.customer, request.POST)
        if not picker.was_previewed:
            return _template_dialog(request, conversation, toast=picker.changed_message)
        template = picker.choice()
        if not read(given, "send_when_reopened", bool | None):
            parts = []  # The dialog said that they would not be sent, whatever the window is now.
    elif not parts:
        raise missing("text")
    answer = Answer(parts, template, read(given, "reply_to_message_id", UUID | None), _send_at(given))
    key = read(given, "idempotency_key", IdempotencyKey)
    try:
        staff_replies.send(request.actor, conversation_id, answer, seen=read_position(given), key=key)
    except Refusal as refusal:
        if refusal.code != "window_closed":
            raise
        return _template_dialog(request, conversation)
    return done()


@require_POST
@panel_view()
def choose_template(request: PanelRequest, conversation_id: UUID) -> HttpResponse:
    return _template_dialog(request, access.get_conversation(request.actor, conversation_id))


def offer_template_for_retry(request: PanelRequest, message_id: UUID, refusal: Refusal) -> HttpResponse:
    failed = access.get_notification(request.actor, message_id)
    if not (resent := staff_replies.to_resend_with(failed)):
        raise refusal
    return _template_dialog(request, failed.conversation, resent)


@require_POST
@panel_view()
def resend_after_template(request: PanelRequest, conversation_id: UUID) -> HttpResponse:
    conversation = access.get_conversation(request.actor, conversation_id)
    picker = TemplatePicker(conversation.customer, request.POST)
    if not picker.was_previewed:
        return _template_dialog(request, conversation, toast=picker.changed_message)
    staff_replies.resend_after_template(request.actor, conversation_id, _resent_ids(request), picker.choice())
    return done()


@require_POST
@panel_view()
def choose_place(request: PanelRequest, conversation_id: UUID) -> HttpResponse:
    """The form sends the coordinates that this shows, not what was typed."""
    context: dict[str, Any] = {"conversation": access.get_conversation(request.actor, conversation_id)}
    try:
        if place := read(request.POST, "place", Annotated[str | None, MaxLen(2000)]):
            context["latitude"], context["longitude"] = places.coordinates(place)
    except Invalid as refusal:
        context["problem"] = wording.refusal_message(refusal)
    return dialog(request, "location", context)


@require_POST
@panel_view()
def upload(request: PanelRequest, conversation_id: UUID) -> HttpResponse:
    file = uploads.NewUpload.parse(request.FILES).file
    return JsonResponse(uploads.upload_json(uploads.upload_media(request.actor, conversation_id, file)))


def _template_dialog(
    request: PanelRequest, conversation: Conversation, resent: list[Notification] | None = None, **detail: Any
) -> HttpResponse:
    resent = resent or list(staff_replies.failed_replies(conversation).filter(pk__in=_resent_ids(request)))
    waiting = [notification.message for notification in resent] or _parts(request)
    context = {
        "conversation": conversation,
        "picker": TemplatePicker(conversation.customer, request.POST),
        "resent": resent,
        "parts": [
            (part.message_type, wording.full_text(part.message_type, part.payload)) for part in waiting
        ],
        "send_at": _send_at(request.POST),
        "will_wait": bool(resent) or "template" not in request.POST or "send_when_reopened" in request.POST,
    }
    return dialog(request, "template", context, **detail)


def _resent_ids(request: PanelRequest) -> list[UUID]:
    return [read({"resend": id_}, "resend", UUID) for id_ in request.POST.getlist("resend")]


def _parts(request: PanelRequest) -> list[Content]:
    """The files in order, and then the text. It goes as the last file's caption where WhatsApp allows one."""
    posted = request.POST
    fields: list[dict[str, Any]] = [
        {"message_type": kind, "media_id": media_id}
        for kind, media_id in zip(posted.getlist("file_type"), posted.getlist("file_id"), strict=False)
    ]
    if len(fields) > MAX_FILES:
        raise Invalid("file_id", _("Send %d files at most in one reply.") % MAX_FILES)
    if "latitude" in posted:
        fields.append(posted.dict() | {"message_type": "location"})
    elif text := ContentFields.parse({"text": posted.get("text")}).text:
        if fields and fields[-1]["message_type"] not in _WITHOUT_CAPTION and len(text) <= MAX_CAPTION:
            fields[-1]["caption"] = text
        else:
            fields.append({"text": text})
    return [content for part in fields if (content := build_content(ContentFields.parse(part)))]


def _send_at(given: QueryDict) -> datetime | None:
    """It is typed in the user's own time zone."""
    if (typed := read(given, "when", str | None)) is None:
        return None
    with suppress(ValueError, Invalid):
        return read({"when": timezone.make_aware(datetime.fromisoformat(typed))}, "when", Time)
    raise Invalid("when", _("Choose a time that is still to come."))

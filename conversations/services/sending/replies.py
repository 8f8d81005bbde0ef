"""Accepts a reply from the API or MCP. staff_replies.py accepts those from the panel."""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.utils.translation import gettext as _

from conversations import clock
from conversations.db.changes import Changes
from conversations.models import Conversation, Template
from conversations.models.notifications import Kind
from conversations.services.common import handling, window
from conversations.services.common.actors import Actor
from conversations.services.common.inputs import Values
from conversations.services.common.refusals import Invalid, Refusal
from conversations.services.contacts import consent
from conversations.services.media.attachments import attach_media
from conversations.services.sending import idempotency, quoting
from conversations.services.sending.reply_content import build_content, content_is_missing
from conversations.services.sending.reply_fields import AcceptedReply, NewReply
from conversations.services.templates.usage import (
    fill_template,
    get_template,
    template_obstacle,
    usable_fallbacks,
)
from conversations.services.threads import access, freshness, outbox, transitions
from conversations.whatsapp.content import Content
from conversations.whatsapp.errors import CAUSES


@dataclass(frozen=True)
class Reply:
    """What makes two requests the same for an idempotency key. Stored keys hold a hash of these fields."""

    conversation_id: UUID
    content: Content | None
    reply_to_message_id: UUID | None
    fallback_template_id: UUID | None
    fallback_values: Values
    send_when_reopened: bool
    send_at: datetime | None
    handoff: bool
    handoff_note: str | None


def reply(actor: Actor, conversation_id: UUID, fields: NewReply) -> AcceptedReply:
    if fields.handoff_note and fields.handoff is None:
        raise Invalid("handoff", _("handoff_note is kept only with handoff set to true."))
    request = Reply(
        conversation_id=conversation_id,
        content=build_content(fields),
        reply_to_message_id=fields.reply_to_message_id,
        fallback_template_id=fields.fallback_template_id,
        fallback_values=fields.fallback_parameters,
        send_when_reopened=fields.send_when_reopened,
        send_at=fields.send_at,
        handoff=bool(fields.handoff),
        handoff_note=fields.handoff_note if fields.handoff else None,
    )
    return idempotency.once(
        actor, fields.idempotency_key, request, lambda changes: _act(changes, actor, request, fields)
    )


def _act(changes: Changes, actor: Actor, request: Reply, fields: NewReply) -> AcceptedReply:
    conversation = access.get_conversation(actor, request.conversation_id, lock=True)
    needs_template = not window.is_open(conversation, clock.now()) and not request.send_at
    if request.content or (request.fallback_template_id and needs_template):
        if actor.user is None:
            handling.refuse_agent_while_human(conversation)
        freshness.refuse_new_messages(actor, conversation, fields.last_message_id)
        answer = _accept(changes, actor, conversation, request)
    elif request.handoff:
        answer = {"status": "handed_off"}
    else:
        raise window_closed(conversation) if needs_template else content_is_missing(fields.message_type)
    if request.handoff:
        transitions.hand_off(changes, conversation, actor, request.handoff_note)
        if "notification_id" in answer:
            answer["handed_off"] = True
    return answer


def _accept(changes: Changes, actor: Actor, conversation: Conversation, request: Reply) -> AcceptedReply:
    now = clock.now()
    sends_at = max(now, request.send_at or now)
    is_closed = not window.is_open(conversation, sends_at)
    fallback = None
    if template_id := request.fallback_template_id:
        will_be_used = is_closed or request.content is None
        fallback = fallback_content(
            conversation, template_id, request.fallback_values, will_be_used=will_be_used
        )
    content = request.content or fallback
    if content is None or (is_closed and fallback is None):
        raise window_closed(conversation)
    content, media_file_id = attach_media(actor.tenant_id, content)
    if request.content and request.reply_to_message_id:
        content = quoting.point_at(conversation, content, request.reply_to_message_id)

    notification = outbox.create(
        changes,
        conversation,
        content,
        actor,
        Kind.REPLY,
        send_at=request.send_at,
        media_file_id=media_file_id,
        covers_up_to=0 if content.message_type == "reaction" else conversation.last_position,
        fallback={"content": fallback.wire, "payload": fallback.payload} if fallback else None,
        fallback_used=request.content is None,
        send_when_reopened=request.send_when_reopened and fallback is not None,
    )
    answer: AcceptedReply = {"notification_id": str(notification.pk), "status": str(notification.status)}
    if fallback and is_closed and sends_at == now:
        answer |= {"fallback_used": True, "body": fallback.payload.get("body", "")}
        if request.content and (held := outbox.use_fallback(changes, notification)):
            answer["held_notification_id"] = str(held.pk)
    return answer


def fallback_content(
    conversation: Conversation, template_id: UUID, values: Values, *, will_be_used: bool
) -> Content:
    field = "fallback_template_id"
    template = get_template(conversation, template_id, field=field)
    content = fill_template(template, values, field=field, values_field="fallback_parameters")
    # An opt-out does not stop replies in the window.
    if will_be_used or template.category != Template.MARKETING:
        customer = conversation.customer
        if code := template_obstacle(template, customer, consent.Consents([customer])):
            raise Refusal(code, str(CAUSES[code].message), field=field)
    return attach_media(conversation.tenant_id, content)[0]


def window_closed(conversation: Conversation) -> Refusal:
    words = _("The 24-hour window is closed, so only an approved template can be sent.")
    usable = usable_fallbacks(conversation)
    return Refusal("window_closed", words, field="fallback_template_id", fallback_templates=usable)

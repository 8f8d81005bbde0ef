"""Sends what a person wrote in the panel. An answer may have several parts, such as two files and a text.

The parts are accepted together. When the window is closed, one template goes and all of them wait.
"""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from conversations import clock
from conversations.db.changes import Changes, retry_races, transaction
from conversations.models import Conversation, Notification
from conversations.models.notifications import Kind, Status
from conversations.services.common import window
from conversations.services.common.actors import Actor
from conversations.services.common.inputs import Values
from conversations.services.common.refusals import Invalid
from conversations.services.common.representations import Json
from conversations.services.media.attachments import attach_media
from conversations.services.sending import idempotency, quoting, replies, resending
from conversations.services.threads import access, freshness, outbox, transitions
from conversations.services.threads.statuses import FAILED_OR_UNKNOWN
from conversations.whatsapp.content import Content


@dataclass(frozen=True)
class ChosenTemplate:
    id: UUID
    values: Values


@dataclass(frozen=True)
class Answer:
    """With parts, the template goes only if the window is closed. With none, it is the whole answer."""

    parts: list[Content] = field(default_factory=list)
    template: ChosenTemplate | None = None
    quoted_id: UUID | None = None
    send_at: datetime | None = None


def send(actor: Actor, conversation_id: UUID, answer: Answer, *, seen: int, key: str | None = None) -> Json:
    """It covers only what the page had drawn, which `seen` gives."""

    def accept(changes: Changes) -> Json:
        conversation = access.get_conversation(actor, conversation_id, lock=True)
        up_to = freshness.drawn_up_to(conversation, seen)
        return {"notification_id": str(_accept(changes, actor, conversation, answer, up_to).pk)}

    # The key stands for one press of Send, whichever template two tabs went on to choose for it.
    request = {"parts": answer.parts, "quoted_id": answer.quoted_id}
    return idempotency.once(actor, key, request, accept)


def _accept(
    changes: Changes, actor: Actor, conversation: Conversation, answer: Answer, up_to: int
) -> Notification:
    if answer.send_at and answer.send_at <= clock.now():
        raise Invalid("when", _("Choose a time that is still to come."))
    is_closed = not window.is_open_at_meta(conversation, answer.send_at or clock.now())
    template = None
    if chosen := answer.template:
        will_be_used = is_closed or not answer.parts
        template = replies.fallback_content(conversation, chosen.id, chosen.values, will_be_used=will_be_used)
    if is_closed and not template and (answer.send_at or not has_answer_waiting(conversation)):
        raise replies.window_closed(conversation)

    def create(content: Content, **fields: Any) -> Notification:
        content, file_id = attach_media(actor.tenant_id, content)
        return outbox.create(
            changes,
            conversation,
            content,
            actor,
            Kind.REPLY,
            send_at=answer.send_at,
            media_file_id=file_id,
            covers_up_to=up_to,
            **fields,
        )

    if template and not answer.parts:
        return create(template, fallback_used=True)
    first, *rest = answer.parts
    if answer.quoted_id:
        first = quoting.point_at(conversation, first, answer.quoted_id)
    created = [create(part) for part in (first, *rest)]
    if template or is_closed:
        _let_wait(changes, created, template, is_closed_now=is_closed and not answer.send_at)
    return created[0]


def _let_wait(
    changes: Changes, parts: list[Notification], template: Content | None, *, is_closed_now: bool
) -> None:
    """The first part carries the template. The sender applies the same rule if the window closes later."""
    if template:
        changes.set(parts[0], fallback={"content": template.wire, "payload": template.payload})
    for part in parts:
        changes.set(part, send_when_reopened=True)
        if is_closed_now:
            outbox.meet_closed_window(changes, part)


@retry_races
def retry(actor: Actor, message_id: UUID, *, seen: int) -> None:
    """Sends a failed or unknown message again, unless the page shows an earlier failure of it."""
    with transaction():
        failed = access.get_notification(actor, message_id, lock=True)
        if (failed.failed_position or 0) > seen:
            raise freshness.stale()
        needs_window = failed.status in FAILED_OR_UNKNOWN and failed.content["type"] != "template"
        if (
            needs_window
            and not failed.fallback
            and not window.is_open_at_meta(failed.conversation, clock.now())
        ):
            raise replies.window_closed(failed.conversation)
        resending.resend(actor, message_id)


@retry_races
def resend_after_template(
    actor: Actor, conversation_id: UUID, ids: list[UUID], chosen: ChosenTemplate
) -> None:
    """For failed replies that the window shuts out: one template goes, and they wait for the customer."""
    with transaction() as changes:
        conversation = access.get_conversation(actor, conversation_id, lock=True)
        parts = list(failed_replies(conversation).filter(pk__in=ids))
        if not ids or len(parts) != len(ids):
            raise freshness.stale()
        is_closed = not window.is_open_at_meta(conversation, clock.now())
        template = replies.fallback_content(conversation, chosen.id, chosen.values, will_be_used=is_closed)
        for part in parts:
            transitions.dismiss(changes, conversation, part.pk)  # A part that is held covers nothing.
            outbox.resend(changes, part, actor)
        _let_wait(changes, parts, template, is_closed_now=is_closed)


def failed_replies(conversation: Conversation) -> QuerySet[Notification]:
    failed = conversation.notifications.filter(kind=Kind.REPLY, status__in=FAILED_OR_UNKNOWN, template=None)
    return failed.select_related("message").order_by("position")


def to_resend_with(reply: Notification) -> list[Notification]:
    """The reply, and the rest of what its author wrote that the window kept from going."""
    same = Q(pk=reply.pk)
    if reply.message.user_id:
        same |= Q(
            message__user=reply.message.user_id, error_code="window_closed", failed_position__isnull=False
        )
    return list(failed_replies(reply.conversation).filter(same))


def has_answer_waiting(conversation: Conversation) -> bool:
    """Whether a template has already asked the customer to write, so that a second one is not needed."""
    held = conversation.notifications.filter(status=Status.HELD, expires_at__gt=clock.now())
    template = conversation.notifications.filter(fallback_used=True).order_by("position").last()
    return held.exists() and template is not None and template.status not in (Status.FAILED, Status.CANCELLED)

"""Cancels a message that has not gone, or sends a failed one again."""

from uuid import UUID

from django.utils.translation import gettext as _

from conversations import clock
from conversations.db.changes import retry_races, transaction
from conversations.models import Notification
from conversations.models.notifications import Kind, Status
from conversations.services.common import handling, window
from conversations.services.common.actors import Actor
from conversations.services.common.refusals import Refusal
from conversations.services.sending.replies import window_closed
from conversations.services.threads import access, outbox, statuses


@retry_races
def cancel(actor: Actor, notification_id: UUID) -> Notification:
    with transaction() as changes:
        notification = access.get_notification(actor, notification_id, lock=True)
        if notification.status != Status.CANCELLED:
            if not statuses.can_cancel(notification):
                raise Refusal(
                    "not_cancellable", _("This message is on its way or has gone, so it cannot be cancelled.")
                )
            outbox.set_status(changes, notification, Status.CANCELLED)
    return notification


@retry_races
def resend(actor: Actor, notification_id: UUID) -> Notification:
    """Try a failed or unknown message again, on purpose, under the same id."""
    with transaction() as changes:
        notification = access.get_notification(actor, notification_id, lock=True)
        conversation = notification.conversation
        if not statuses.can_resend(notification):
            raise Refusal("not_resendable", _("Only a failed or unknown message can be resent."))
        changes.set(notification, window_refused_at=None)
        if window.shuts_out(notification, clock.now()) and not notification.fallback:
            raise window_closed(conversation)
        if notification.kind == Kind.REPLY and actor.user is None:
            handling.refuse_agent_while_human(conversation)
        outbox.resend(changes, notification, actor)
    return notification

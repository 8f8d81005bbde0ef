"""Points a reply at an earlier message: a quote, or a reaction's target."""

from datetime import timedelta
from uuid import UUID

from django.utils.translation import gettext as _

from conversations import clock
from conversations.models import Attempt, Conversation, Message
from conversations.services.common.refusals import Invalid, Refusal
from conversations.whatsapp.content import Content

FIELD = "reply_to_message_id"
OLDEST_REACTED_TO = timedelta(days=30)


def point_at(conversation: Conversation, content: Content, message_id: UUID) -> Content:
    message = Message.objects.filter(id=message_id, conversation=conversation, in_history=True).first()
    if message is None or message.message_type == "reaction":
        raise Invalid(FIELD, _("reply_to_message_id is not a message of this conversation."))
    taken = Attempt.objects.filter(notification_id=message_id, wamid__isnull=False).exclude(status="failed")
    wamid = message.wamid or taken.order_by("started_at").values_list("wamid", flat=True).last()
    if not wamid:
        raise Refusal("not_quotable", _("That message has not reached WhatsApp."), field=FIELD)
    if content.message_type != "reaction":
        return Content({**content.wire, "context": {"message_id": wamid}}, content.payload)
    if message.occurred_at < clock.now() - OLDEST_REACTED_TO:
        raise Refusal("not_quotable", _("A reaction needs a message of the last 30 days."), field=FIELD)
    return Content(
        {"type": "reaction", "reaction": {**content.wire["reaction"], "message_id": wamid}}, content.payload
    )

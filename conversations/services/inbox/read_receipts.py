"""Marks a conversation as read, and shows the customer the blue ticks."""

import logging
from uuid import UUID

from conversations.db.changes import retry_races, transaction
from conversations.encryption import UnreadableSecret
from conversations.models import ReadReceipt, Tenant
from conversations.queues import Queue
from conversations.services.common.actors import Actor
from conversations.services.threads import access, transitions
from conversations.whatsapp.client import CloudApi, MetaError

logger = logging.getLogger(__name__)


@retry_races
def mark_read(actor: Actor, conversation_id: UUID, *, seen: int) -> None:
    """Does nothing if the customer has written since the page was drawn. The page asks again."""
    with transaction() as changes:
        conversation = access.get_conversation(actor, conversation_id, lock=True)
        if not conversation.unread_count or conversation.last_customer_position > seen:
            return
        transitions.mark_read(changes, conversation)
        # Meta marks all that came before the message too. It takes no receipt for a reaction or a call.
        written = conversation.messages.filter(needs_reply=True).exclude(
            message_type__in=("reaction", "call")
        )
        wamid = written.order_by("-occurred_at", "-position").values_list("wamid", flat=True).first()
        if wamid and Tenant.objects.filter(id=actor.tenant_id, send_read_receipts=True).exists():
            ReadReceipt.objects.create(account_id=conversation.account_id, wamid=wamid)
            changes.wake(Queue.READ_RECEIPTS)


def send_next_receipt() -> bool:
    """One try each: a lost receipt costs only the ticks' colour. True when there may be more."""
    receipt = ReadReceipt.objects.select_related("account").order_by("id").first()
    if receipt is None:
        return False
    with transaction():
        is_ours = ReadReceipt.objects.filter(id=receipt.id).delete()[0]
    if is_ours:
        try:
            CloudApi(receipt.account.access_token).mark_read(receipt.account.phone_number_id, receipt.wamid)
        except (MetaError, UnreadableSecret):
            logger.warning("A read receipt of number %s did not reach Meta", receipt.account_id)
    return True

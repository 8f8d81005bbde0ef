"""Marks a conversation as read, and shows the customer the blue ticks."""

from uuid import UUID

from conversations.db.changes import retry_races, transaction
from conversations.models import ReadReceipt, Tenant
from conversations.queues import Queue
from conversations.services.common.actors import Actor
from conversations.services.threads import access, transitions
from conversations.whatsapp.client import CloudApi


@retry_races
def mark_read(actor: Actor, conversation_id: UUID, *, seen: int) -> None:
    """Does nothing if the customer has written since the page was drawn. The page asks again."""
    with transaction() as changes:
        conversation = access.get_conversation(actor, conversation_id, lock=True)
        if not conversation.unread_count or conversation.last_customer_position > seen:
            return
        transitions.mark_read(changes, conversation)
        # Meta also marks all earlier messages as read. It refuses a receipt for a reaction or a call.
        written = conversation.messages.filter(needs_reply=True).exclude(
            message_type__in=("reaction", "call")
        )
        wamid = written.order_by("-occurred_at", "-position").values_list("wamid", flat=True).first()
        if wamid and Tenant.objects.filter(id=actor.tenant_id, send_read_receipts=True).exists():
            ReadReceipt.objects.create(account_id=conversation.account_id, wamid=wamid)
            changes.wake(Queue.READ_RECEIPTS)


def send_receipt(receipt: ReadReceipt) -> None:
    CloudApi(receipt.account.access_token).mark_read(receipt.account.phone_number_id, receipt.wamid)

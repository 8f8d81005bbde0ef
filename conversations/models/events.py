from django.db import models
from django.db.models import Q

from conversations import clock
from conversations.db.fields import JSONField
from conversations.models.base import COPIED_KEY, PublicModel
from conversations.models.tenants import Tenant


class Event(PublicModel):
    """Written in the transaction of the change that it tells of."""

    class Type(models.TextChoices):
        MESSAGE_RECEIVED = "message.received"
        NOTIFICATION_STATUS = "notification.status"
        CONVERSATION_HANDOFF = "conversation.handoff"
        CONVERSATION_RESOLVED = "conversation.resolved"
        CONVERSATION_REOPENED = "conversation.reopened"
        CONVERSATION_TAKEN_OVER = "conversation.taken_over"
        CONVERSATION_RELEASED = "conversation.released"
        CONVERSATION_ASSIGNED = "conversation.assigned"
        CONTACT_OPTED_OUT = "contact.opted_out"
        ACCOUNT_PAUSED = "account.paused"

    # Any other change that the panel shows. Programs never see it. It has data only when staff
    # are to be alerted.
    CHANGED = "changed"

    tenant = models.ForeignKey(Tenant, models.CASCADE, **COPIED_KEY)
    type = models.CharField(max_length=32)
    conversation_id = models.UUIDField(null=True)
    data = JSONField(null=True)
    created_at = models.DateTimeField(default=clock.now)
    # Given after the commit, under one lock: a reader that follows it cannot pass a slow transaction.
    sequence = models.BigIntegerField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["id"], condition=Q(type="changed"), name="event_changed"),  # For pruning
            # For a customer who deletes a message
            models.Index(
                fields=["conversation_id"], condition=Q(type="message.received"), name="event_received"
            ),
            models.Index(fields=["id"], condition=Q(sequence__isnull=True), name="event_unnumbered"),
            models.Index(
                fields=["tenant", "sequence"], condition=Q(sequence__isnull=False), name="event_feed"
            ),
        ]

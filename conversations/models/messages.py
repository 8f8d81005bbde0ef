from django.db import models
from django.db.models import Q

from conversations.db.fields import JSONField
from conversations.models.accounts import WhatsAppAccount
from conversations.models.base import COPIED_KEY, PublicModel
from conversations.models.conversations import Conversation
from conversations.models.media import MediaFile
from conversations.models.tenants import Tenant, User


class Message(PublicModel):
    """An entry in a thread. An outbound one shares its id with the notification that delivers it."""

    class Direction(models.TextChoices):
        INBOUND = "inbound"
        OUTBOUND = "outbound"
        INTERNAL = "internal"  # A private note, an action, or a reason to need a person

    class Author(models.TextChoices):
        HUMAN = "human"
        AI = "ai"
        API = "api"
        CAMPAIGN = "campaign"

    tenant = models.ForeignKey(Tenant, models.CASCADE, **COPIED_KEY)
    account = models.ForeignKey(WhatsAppAccount, models.CASCADE, **COPIED_KEY)
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="messages", db_index=False)
    direction = models.CharField(max_length=8, choices=Direction)
    message_type = models.TextField()
    payload = JSONField(default=dict)
    occurred_at = models.DateTimeField()  # Whole seconds; position orders those of one second
    position = models.BigIntegerField()
    # Programs see it. False for internal, scheduled, held and cancelled messages.
    in_history = models.BooleanField(default=True)
    # True for what a customer writes, but not for a reaction, a notice or a change of consent.
    needs_reply = models.BooleanField(default=False)
    is_waiting = models.BooleanField(default=False)  # See services/waiting.py
    covered_by = models.UUIDField(null=True)  # The reply or action that ended its wait, which may be undone
    wamid = models.TextField(null=True)  # Meta's id. For what we send, it is on the attempt
    quoted_wamid = models.TextField(null=True)  # What it quotes or reacts to, which may arrive later
    author = models.CharField(max_length=8, choices=Author, blank=True)
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+", db_index=False)
    media = models.ForeignKey(MediaFile, models.SET_NULL, null=True, related_name="messages", db_index=False)
    search_text = models.TextField(blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["conversation", "-occurred_at", "-position"], name="message_thread"),
            models.Index(fields=["tenant", "occurred_at"], name="message_reports"),
            models.Index(fields=["conversation"], condition=Q(is_waiting=True), name="message_waiting"),
            models.Index(fields=["media"], condition=Q(media__isnull=False), name="message_media"),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["wamid", "account"], condition=Q(wamid__isnull=False), name="one_message_per_wamid"
            ),
            models.CheckConstraint(
                condition=~Q(direction="internal", in_history=True), name="internal_stays_private"
            ),
        ]


class Amendment(models.Model):
    """An edit or deletion. It is kept because it can arrive before the message that it changes."""

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="amendments")
    wamid = models.TextField()
    target_wamid = models.TextField()
    payload = JSONField(null=True)  # Null for a deletion
    occurred_at = models.DateTimeField()

    class Meta:
        indexes = [models.Index(fields=["target_wamid"], name="amendment_target")]

from django.db import models
from django.db.models import Q

from conversations import clock
from conversations.db.fields import JSONField
from conversations.models.accounts import WhatsAppAccount
from conversations.models.api_keys import ApiKey
from conversations.models.base import COPIED_KEY, PublicModel
from conversations.models.conversations import Conversation
from conversations.models.messages import Message
from conversations.models.templates import Template
from conversations.models.tenants import Tenant


class Status(models.TextChoices):
    SCHEDULED = "scheduled"
    HELD = "held"
    CANCELLED = "cancelled"
    PENDING = "pending"
    UNKNOWN = "unknown"
    SENT = "sent"
    FAILED = "failed"
    DELIVERED = "delivered"
    READ = "read"


# An attempt's status only moves towards the end of this list.
PROGRESS = ("pending", "unknown", "sent", "failed", "delivered", "read")
# A message in one of these has not reached the customer and is not on its way.
NOT_AN_ANSWER = (Status.FAILED, Status.CANCELLED, Status.HELD, Status.SCHEDULED)


class Kind(models.TextChoices):
    """In the order in which they are sent."""

    REPLY = "reply"
    NOTIFICATION = "notification"
    CAMPAIGN = "campaign"


class Notification(models.Model):
    """The delivery of one outbound message. These rows are the sending queue."""

    message = models.OneToOneField(
        Message, models.CASCADE, primary_key=True, related_name="notification", db_column="id"
    )
    tenant = models.ForeignKey(Tenant, models.CASCADE, **COPIED_KEY)
    account = models.ForeignKey(WhatsAppAccount, models.CASCADE, **COPIED_KEY)
    conversation = models.ForeignKey(
        Conversation, models.CASCADE, related_name="notifications", db_index=False
    )
    kind = models.CharField(max_length=16, choices=Kind)
    status = models.CharField(max_length=16, choices=Status)
    api_key = models.ForeignKey(ApiKey, models.DO_NOTHING, null=True, **COPIED_KEY)
    campaign = models.ForeignKey("Campaign", models.DO_NOTHING, null=True, **COPIED_KEY)
    call_sid = models.TextField(blank=True)
    agent_id = models.TextField(blank=True)

    content = JSONField()  # What goes to Meta, less the recipient
    template = models.ForeignKey(Template, models.DO_NOTHING, null=True, **COPIED_KEY)  # When content is one
    fallback = JSONField(null=True)  # {"content", "payload"}
    fallback_used = models.BooleanField(default=False)
    # If the window is closed, it waits for the customer. Its fallback, if it has one, goes first.
    send_when_reopened = models.BooleanField(default=False)
    window_refused_at = models.DateTimeField(null=True)  # When the attempt began that Meta refused
    covers_up_to = models.BigIntegerField(default=0)  # The last position of the thread that a reply answers

    created_at = models.DateTimeField(default=clock.now)
    due_at = models.DateTimeField(null=True)
    expires_at = models.DateTimeField()
    queued = models.BooleanField(default=False)  # Also while a call is in flight
    priority = models.SmallIntegerField(default=0)
    position = models.BigIntegerField(default=0)
    not_before = models.DateTimeField(default=clock.now)  # While in flight: when the call began
    call_deadline = models.DateTimeField(null=True)  # Set while a call is in flight
    attempt_id = models.UUIDField(null=True)  # The newest
    attempt_count = models.PositiveIntegerField(default=0)
    retries = models.PositiveIntegerField(default=0)

    error_code = models.TextField(blank=True)
    error_meta_code = models.BigIntegerField(null=True)
    error_detail = models.TextField(blank=True)
    # Where the thread stood when it became failed or unknown. Null again once it is resent or dismissed.
    failed_position = models.BigIntegerField(null=True)

    # Its delivered attempts that Meta charged for, kept here because attempts are pruned.
    billed = models.PositiveSmallIntegerField(default=0)
    pricing_category = models.TextField(blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["account", "priority", "position"], condition=Q(queued=True), name="queue"),
            models.Index(
                fields=["conversation", "position"], condition=Q(status="pending"), name="queue_order"
            ),
            models.Index(fields=["conversation", "position"], name="notification_thread"),
            models.Index(fields=["due_at"], condition=Q(status="scheduled"), name="notification_scheduled"),
            models.Index(fields=["conversation"], condition=Q(status="held"), name="notification_held"),
            models.Index(
                fields=["tenant", "-failed_position"],
                condition=Q(failed_position__isnull=False),
                name="notification_failed",
            ),
            models.Index(fields=["tenant", "-created_at"], name="notification_list"),
            models.Index(fields=["tenant", "kind", "-created_at"], name="notification_kind"),
            models.Index(
                fields=["tenant", "status", "-created_at"],
                condition=Q(status="failed")
                | Q(status="unknown")
                | Q(status="sent")
                | Q(status="scheduled")
                | Q(status="held")
                | Q(status="cancelled"),
                name="notification_rare_status",
            ),
            models.Index(
                fields=["campaign", "status"], condition=Q(campaign__isnull=False), name="campaign_progress"
            ),
        ]
        constraints = [
            models.CheckConstraint(
                condition=Q(queued=True, status="pending") | (Q(queued=False) & ~Q(status="pending")),
                name="queued_when_pending",
            )
        ]


# Attempts that no report counts and no customer can quote, which alone are pruned.
PRUNABLE = Q(billable__isnull=True) & (Q(status="failed") | Q(status="unknown"))


class Attempt(PublicModel):
    """One call to Meta. Its id travels as biz_opaque_callback_data."""

    notification = models.ForeignKey(Notification, models.CASCADE, related_name="attempts")
    status = models.CharField(max_length=16, choices=Status, default=Status.PENDING.value)
    wamid = models.TextField(null=True)
    started_at = models.DateTimeField(default=clock.now)
    error_code = models.TextField(blank=True)
    error_meta_code = models.BigIntegerField(null=True)
    error_detail = models.TextField(blank=True)
    # From the first receipt that prices it, so that a message is counted once.
    billable = models.BooleanField(null=True)
    pricing_category = models.TextField(blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["wamid"], condition=Q(wamid__isnull=False), name="attempt_wamid"),
            models.Index(fields=["id"], condition=PRUNABLE, name="attempt_prunable"),
        ]

from datetime import datetime, timedelta

from django.db import models
from django.db.models import Q
from django.utils.translation import pgettext_lazy

from conversations import clock
from conversations.db.fields import JSONField
from conversations.models.accounts import WhatsAppAccount
from conversations.models.api_keys import ApiKey
from conversations.models.base import PublicModel
from conversations.models.notifications import Notification
from conversations.models.templates import Template
from conversations.models.tenants import Tenant, User

DEFAULT_DURATION = timedelta(days=3)


class Campaign(PublicModel):
    """One template, sent to the rows of a spreadsheet. Its row is the lock for those rows."""

    class Status(models.TextChoices):
        IMPORTING = "importing", pgettext_lazy("campaign", "Reading the file")
        DRAFT = "draft", pgettext_lazy("campaign", "Draft")
        SCHEDULED = "scheduled", pgettext_lazy("campaign", "Scheduled")
        RUNNING = "running", pgettext_lazy("campaign", "Sending")
        PAUSED = "paused", pgettext_lazy("campaign", "Paused")
        COMPLETED = "completed", pgettext_lazy("campaign", "Completed")
        CANCELLED = "cancelled", pgettext_lazy("campaign", "Cancelled")

    class Wait(models.TextChoices):
        THROUGHPUT = "throughput"
        DAILY_LIMIT = "daily_limit"
        NUMBER = "number"
        META = "meta"
        TEMPLATE = "template"

    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="campaigns")
    account = models.ForeignKey(WhatsAppAccount, models.CASCADE, related_name="+")
    template = models.ForeignKey(Template, models.CASCADE, related_name="+")
    name = models.CharField(max_length=200)
    status = models.CharField(max_length=16, choices=Status, default=Status.IMPORTING.value)
    sheet = models.TextField(blank=True)  # Empty for a CSV file
    headings = JSONField(default=list)
    phone_column = models.PositiveIntegerField(null=True)  # Null until the columns are mapped
    skipped_columns = JSONField(default=list)  # Those that fill a value only when asked to
    sources = JSONField(default=list)  # For each of the template's values, a mapping.Source
    components = JSONField(default=list)  # The template's, as they were when the columns were mapped
    skip_recent = models.BooleanField(default=False)
    screening_id = models.UUIDField(null=True)  # Names the check of its rows that has not finished
    recipient_count = models.PositiveIntegerField(default=0)
    test_id = models.UUIDField(null=True)  # The notification of the latest test

    # Who started it, and so who its messages are from.
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    api_key = models.ForeignKey(ApiKey, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=clock.now)
    starts_at = models.DateTimeField(null=True)
    not_after = models.DateTimeField(null=True)  # Null unless someone chose it; see `deadline`
    finished_at = models.DateTimeField(null=True)

    look_at = models.DateTimeField(null=True)  # When the feeder next has something to do for it
    waiting_for = models.CharField(max_length=16, choices=Wait, blank=True)
    pause_cause = models.TextField(blank=True)  # The code of the error with which Meta refused the template
    daily_used = models.PositiveIntegerField(default=0)  # Of Meta's daily limit, when last counted
    daily_counted_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["look_at"], condition=Q(look_at__isnull=False), name="campaign_due")]

    def __str__(self) -> str:
        return self.name

    @property
    def deadline(self) -> datetime | None:
        """No message goes after this time. A draft has none."""
        return self.not_after or (self.starts_at + DEFAULT_DURATION if self.starts_at else None)

    def is_overdue(self) -> bool:
        return self.deadline is not None and self.deadline <= clock.now()


class CampaignRow(models.Model):
    """A row of the spreadsheet. The file itself is not kept, so erasing a customer leaves no copy."""

    class State(models.TextChoices):
        WAITING = "waiting"
        QUEUED = "queued"  # Its notification tells the rest
        RETURNED = "returned"  # Its message left the queue unsent, and the feeder has yet to notice
        RESENDING = "resending"  # Its notification failed or is unknown, and waits to go again
        REFUSED = "refused"  # When its turn came
        EXPIRED = "expired"  # It was still waiting at the deadline
        INVALID = "invalid"
        REPEATED = "repeated"
        OPTED_OUT = "opted_out"
        RECENT = "recent"  # Another campaign has the same message for this phone

    LEFT_OUT = (State.INVALID, State.REPEATED, State.OPTED_OUT, State.RECENT)
    RECIPIENTS = (State.WAITING, State.QUEUED, State.RETURNED, State.RESENDING, State.REFUSED, State.EXPIRED)

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="rows", db_index=False)
    number = models.PositiveIntegerField()  # As Excel numbers it
    cells = JSONField()
    hidden = models.BooleanField(default=False)
    shifted = models.BooleanField(default=False)  # A stray separator may have moved its cells
    phone = models.TextField(blank=True)
    phone_key = models.TextField(blank=True)
    fingerprint = models.BigIntegerField(null=True)  # A hash of its phone and its values
    state = models.CharField(max_length=16, choices=State)
    reason = models.TextField(blank=True)
    notification = models.ForeignKey(
        Notification, models.CASCADE, null=True, related_name="+", db_index=False
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["campaign", "number"], name="one_campaign_row")]
        indexes = [
            models.Index(fields=["campaign", "state", "number"], name="campaign_row_state"),
            models.Index(fields=["phone_key"], name="campaign_row_erasure"),
            models.Index(fields=["campaign"], condition=Q(state="returned"), name="campaign_row_returned"),
            models.Index(
                fields=["notification"], condition=Q(notification__isnull=False), name="campaign_row_sent"
            ),
        ]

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
        TEMPLATE = "template"

    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="campaigns")
    account = models.ForeignKey(WhatsAppAccount, models.CASCADE, related_name="+")
    template = models.ForeignKey(Template, models.CASCADE, related_name="+")
    name = models.CharField(max_length=200)
    status = models.CharField(max_length=16, choices=Status, default=Status.IMPORTING.value)
    sheet = models.TextField(blank=True)  # Empty for a CSV file
    headings = JSONField(default=list)
    phone_column = models.PositiveIntegerField(null=True)  # Null until the columns are mapped
    sources = JSONField(default=list)  # For each of the template's values: a column's index, or fixed text
    recipient_count = models.PositiveIntegerField(default=0)

    # Who started it, and so who its messages are from.
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    api_key = models.ForeignKey(ApiKey, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=clock.now)
    starts_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    look_at = models.DateTimeField(null=True)  # When the feeder next has something to do for it
    waiting_for = models.CharField(max_length=16, choices=Wait, blank=True)
    daily_used = models.PositiveIntegerField(default=0)  # Of Meta's daily limit, when last counted
    daily_counted_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["look_at"], condition=Q(look_at__isnull=False), name="campaign_due")]

    def __str__(self) -> str:
        return self.name


class CampaignRow(models.Model):
    """A row of the spreadsheet. The file itself is not kept, so erasing a customer leaves no copy."""

    class State(models.TextChoices):
        WAITING = "waiting"
        QUEUED = "queued"  # Its notification tells the rest
        REFUSED = "refused"  # When its turn came
        INVALID = "invalid"
        REPEATED = "repeated"
        OPTED_OUT = "opted_out"

    LEFT_OUT = (State.INVALID, State.REPEATED, State.OPTED_OUT)

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="rows", db_index=False)
    number = models.PositiveIntegerField()  # As Excel numbers it
    cells = JSONField()
    hidden = models.BooleanField(default=False)
    shifted = models.BooleanField(default=False)  # A stray separator may have moved its cells
    phone = models.TextField(blank=True)
    phone_key = models.TextField(blank=True)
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
            models.Index(
                fields=["notification"], condition=Q(notification__isnull=False), name="campaign_row_sent"
            ),
        ]

from urllib.parse import urlsplit

from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from conversations import clock
from conversations.db.fields import JSONField
from conversations.encryption import decrypt
from conversations.models.base import COPIED_KEY, PublicModel
from conversations.models.events import Event
from conversations.models.tenants import Tenant

MAX_URL = 2000
MAX_DESCRIPTION = 200


class EventEndpoint(PublicModel):
    """A URL that a tenant's events are posted to."""

    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="event_endpoints")
    url = models.CharField("URL", max_length=MAX_URL)
    description = models.CharField(_("description"), max_length=MAX_DESCRIPTION, blank=True)
    types = JSONField(default=list, blank=True)  # Empty for all
    encrypted_secret = models.TextField(editable=False)
    created_at = models.DateTimeField(default=clock.now, editable=False)

    failing_since = models.DateTimeField(null=True, editable=False)
    last_error = models.TextField(blank=True, editable=False)
    unanswered_posts = models.PositiveIntegerField(default=0, editable=False)  # in a row
    wait_until = models.DateTimeField(null=True, editable=False)  # The next probe, while it is down
    # When to email the admins that events ran out of retries, and when that was last done.
    alert_due_at = models.DateTimeField(null=True, editable=False)
    alerted_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        verbose_name = _("event endpoint")
        verbose_name_plural = _("event endpoints")

    def __str__(self) -> str:
        return self.description or self.url

    @property
    def public_name(self) -> str:
        """For emails and the audit trail. It has the host and not the path, which may be a secret."""
        return f"{self.description} {urlsplit(self.url).netloc}".strip()

    @property
    def secret(self) -> str:
        return decrypt(self.encrypted_secret)


class EventDelivery(PublicModel):
    """One event's way to one endpoint. The pending rows are the posting queue."""

    class Status(models.TextChoices):
        PENDING = "pending"
        DELIVERED = "delivered"
        FAILED = "failed"

    endpoint = models.ForeignKey(
        EventEndpoint, models.CASCADE, **{**COPIED_KEY, "related_name": "deliveries"}
    )
    event = models.ForeignKey(Event, models.CASCADE, **{**COPIED_KEY, "related_name": "deliveries"})
    status = models.CharField(max_length=16, choices=Status, default=Status.PENDING.value)
    # Null unless pending. During a post: when it is given up for lost.
    due_at = models.DateTimeField(null=True)
    expires_at = models.DateTimeField()
    # A campaign's statuses and a replay come by the thousand, and must not keep an agent from a customer.
    is_urgent = models.BooleanField(default=False)
    attempt_count = models.PositiveIntegerField(default=0)
    last_attempt_at = models.DateTimeField(null=True)
    last_error = models.TextField(blank=True)

    class Meta:
        verbose_name = _("event delivery")
        verbose_name_plural = _("event deliveries")
        constraints = [models.UniqueConstraint(fields=["event", "endpoint"], name="one_delivery")]
        indexes = [
            models.Index(
                fields=["endpoint", "is_urgent", "due_at"],
                condition=Q(due_at__isnull=False),
                name="delivery_queue",
            ),
            models.Index(fields=["endpoint", "-id"], name="delivery_list"),
            models.Index(fields=["endpoint", "-id"], condition=Q(status="failed"), name="delivery_failed"),
        ]

from django.db import models
from django.db.models import Q

from conversations import clock
from conversations.models.accounts import WhatsAppAccount
from conversations.models.base import COPIED_KEY, PublicModel
from conversations.models.tenants import Tenant


class MediaFile(PublicModel):
    """Our own copy of a file that Meta holds for a few days."""

    tenant = models.ForeignKey(Tenant, models.CASCADE, **COPIED_KEY)
    account = models.ForeignKey(WhatsAppAccount, models.CASCADE, **COPIED_KEY)
    media_id = models.TextField()  # Meta's
    mime_type = models.TextField(blank=True)
    filename = models.TextField(blank=True)
    sha256 = models.TextField(blank=True)  # As Meta gave it: base64 or hex
    size = models.BigIntegerField(null=True)
    file = models.FileField(max_length=200, blank=True)  # Empty until copied
    copy_due_at = models.DateTimeField(null=True)  # Null once copied, or given up
    copy_tries = models.PositiveIntegerField(default=0)
    discarded = models.BooleanField(default=False)  # The row goes once its file is deleted
    created_at = models.DateTimeField(default=clock.now)

    class Meta:
        indexes = [
            models.Index(fields=["media_id"], name="media_by_meta_id"),
            models.Index(
                fields=["copy_due_at"], condition=Q(copy_due_at__isnull=False), name="media_to_copy"
            ),
            models.Index(fields=["id"], condition=Q(discarded=True), name="media_discarded"),
        ]

    @property
    def storage_name(self) -> str:
        return f"{self.tenant_id}/{self.created_at:%Y-%m}/{self.id}"

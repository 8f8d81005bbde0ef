from django.db import models
from django.utils.translation import gettext_lazy as _

from conversations import clock
from conversations.db.fields import JSONField
from conversations.models.base import PublicModel
from conversations.models.tenants import Tenant


class Template(PublicModel):
    """A tenant's copy of a message template. Meta keeps the original, for a whole WABA."""

    APPROVED = "APPROVED"
    REJECTED = "REJECTED"
    DELETED = "DELETED"
    STOPPED = (REJECTED, "PAUSED", "DISABLED")
    MARKETING = "MARKETING"
    AUTHENTICATION = "AUTHENTICATION"

    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="templates", db_index=False)
    waba_id = models.CharField("WABA id", max_length=64)
    meta_id = models.TextField("id at Meta", blank=True)
    name = models.CharField(_("name"), max_length=512)
    language = models.CharField(_("language"), max_length=32)
    status = models.CharField(_("status"), max_length=64)
    category = models.CharField(_("category"), max_length=64)
    components = JSONField(default=list)
    quality = models.TextField(blank=True)
    rejection_reason = models.TextField(blank=True)
    rejection_detail = models.TextField(blank=True)  # Only the webhook has it, so a sync must keep it.
    status_at = models.DateTimeField(default=clock.now)  # A webhook older than this is stale

    class Meta:
        verbose_name = _("template")
        verbose_name_plural = _("templates")
        constraints = [
            models.UniqueConstraint(fields=["tenant", "name", "language", "waba_id"], name="one_template")
        ]

    def __str__(self) -> str:
        return f"{self.name} ({self.language})"

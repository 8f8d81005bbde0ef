from django.db import models
from django.utils.translation import gettext_lazy as _

from conversations import clock
from conversations.models.accounts import MetaApp
from conversations.models.base import COPIED_KEY
from conversations.models.tenants import Tenant


class StoredWebhook(models.Model):
    """A body that Meta posted. It is deleted in the transaction that applies it."""

    app = models.ForeignKey(MetaApp, models.CASCADE, **COPIED_KEY)
    body = models.BinaryField()
    size = models.PositiveIntegerField()
    only_receipts = models.BooleanField(default=False)
    received_at = models.DateTimeField(default=clock.now)
    not_before = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["only_receipts", "id"], name="webhook_queue")]


class UnappliedWebhook(models.Model):
    """An item that could not be applied, wrapped as a whole webhook so that it can be replayed."""

    # No constraints: an app deleted a moment ago must not fail the batch that keeps its item.
    app = models.ForeignKey(MetaApp, models.CASCADE, related_name="+", db_constraint=False)
    tenant = models.ForeignKey(Tenant, models.CASCADE, null=True, related_name="+", db_constraint=False)
    body = models.BinaryField()
    reason = models.TextField(_("reason"))
    received_at = models.DateTimeField(_("received"))

    class Meta:
        verbose_name = _("unapplied webhook")
        verbose_name_plural = _("unapplied webhooks")

    def __str__(self) -> str:
        return f"#{self.id}"

from django.db import models
from django.utils.translation import gettext_lazy as _

from conversations.db.fields import DigitsField
from conversations.models.accounts import WhatsAppAccount
from conversations.models.base import COPIED_KEY, PublicModel
from conversations.models.tenants import Tenant


class Customer(PublicModel):
    """A person as one business number knows them.

    Meta's user ids differ between portfolios and phones get new owners, so identity is never inferred
    from one number to another. Only marketing consent spans the tenant.
    """

    tenant = models.ForeignKey(Tenant, models.CASCADE, **COPIED_KEY)
    account = models.ForeignKey(WhatsAppAccount, models.CASCADE, **COPIED_KEY)
    phone = models.TextField(null=True)  # E.164, spelled as Meta spells it once we know
    phone_key = models.TextField(null=True)  # The same for all spellings of one mobile
    user_id = models.TextField(null=True)
    name = models.TextField(blank=True)
    username = models.TextField(blank=True)
    # Meta's times, so that a late webhook never undoes a newer one.
    phone_seen_at = models.DateTimeField(null=True)
    name_seen_at = models.DateTimeField(null=True)
    phone_search = DigitsField(blank=True)
    name_search = models.TextField(blank=True)

    class Meta:
        verbose_name = _("customer")
        verbose_name_plural = _("customers")
        constraints = [models.UniqueConstraint(fields=["phone_key", "account"], name="one_phone_holder")]

    def __str__(self) -> str:
        return self.name or self.phone or self.username or self.user_id or ""


class CustomerAlias(PublicModel):
    """Each user id that a customer has or had, and each phone that they gave up."""

    account = models.ForeignKey(WhatsAppAccount, models.CASCADE, **COPIED_KEY)
    conversation = models.ForeignKey("Conversation", models.CASCADE, related_name="aliases")
    value = models.TextField()
    retired_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["value", "account"], name="one_alias")]


class MarketingConsent(models.Model):
    """The latest opt-out or opt-in of a phone key or user id, for all of a tenant's numbers."""

    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="+")
    address = models.TextField()
    opted_out = models.BooleanField()
    changed_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["address", "tenant"], name="one_consent")]

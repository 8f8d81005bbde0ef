import secrets

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from conversations import clock
from conversations.encryption import decrypt
from conversations.models.base import PublicModel
from conversations.models.tenants import Tenant

MAX_THROUGHPUT = 10_000


def new_webhook_slug() -> str:
    return secrets.token_hex(12)


class MetaApp(PublicModel):
    """An app at Meta. It signs the webhooks of its numbers, which may belong to several tenants."""

    slug = models.SlugField(unique=True, default=new_webhook_slug, editable=False)
    encrypted_secret = models.TextField(editable=False)
    encrypted_verify_token = models.TextField(editable=False)
    created_at = models.DateTimeField(default=clock.now, editable=False)

    class Meta:
        verbose_name = _("Meta app")
        verbose_name_plural = _("Meta apps")

    def __str__(self) -> str:
        return self.webhook_path

    @property
    def secret(self) -> str:
        return decrypt(self.encrypted_secret)

    @property
    def verify_token(self) -> str:
        return decrypt(self.encrypted_verify_token)

    @property
    def webhook_path(self) -> str:
        return f"/webhooks/meta/{self.slug}"


class WhatsAppAccount(PublicModel):
    """A business number."""

    tenant = models.ForeignKey(Tenant, models.PROTECT, related_name="accounts")
    app = models.ForeignKey(MetaApp, models.PROTECT, related_name="accounts")
    phone_number_id = models.CharField(_("phone number id"), max_length=64, unique=True)
    waba_id = models.CharField(_("WABA id"), max_length=64, db_index=True)
    encrypted_access_token = models.TextField(editable=False)
    display_phone_number = models.TextField(blank=True)
    verified_name = models.TextField(blank=True)
    quality_rating = models.TextField(blank=True)
    throughput = models.PositiveIntegerField(
        _("throughput"),
        default=80,
        validators=[MinValueValidator(1), MaxValueValidator(MAX_THROUGHPUT)],
        help_text=_("Messages a second that Meta allows this number."),
    )
    daily_limit = models.PositiveIntegerField(
        null=True, blank=True, help_text="Customers a day outside the window. Empty for no limit."
    )
    daily_limit_at = models.DateTimeField(null=True, editable=False)  # When Meta said so

    paused_at = models.DateTimeField(null=True, blank=True)
    pause_reason = models.TextField(blank=True)
    pause_alert_due_at = models.DateTimeField(null=True, editable=False)  # Until the admins are emailed
    resumed_at = models.DateTimeField(null=True, blank=True)
    # Meta asked us to slow down, or the next probe of a paused or failing number is not due yet.
    wait_until = models.DateTimeField(null=True, blank=True)
    consecutive_errors = models.PositiveIntegerField(default=0)  # Calls to Meta that got no clear answer
    notice = models.TextField(blank=True)  # Meta's latest word on the account
    notice_at = models.DateTimeField(null=True, blank=True)

    templates_synced_at = models.DateTimeField(null=True, blank=True)
    templates_sync_due_at = models.DateTimeField(default=clock.now)
    last_webhook_at = models.DateTimeField(null=True, blank=True)
    created_at = models.DateTimeField(default=clock.now, editable=False)

    class Meta:
        verbose_name = _("WhatsApp number")
        verbose_name_plural = _("WhatsApp numbers")

    def __str__(self) -> str:
        return f"{self.verified_name} {self.display_phone_number}".strip() or self.phone_number_id

    @property
    def access_token(self) -> str:
        return decrypt(self.encrypted_access_token)


class SendingLease(models.Model):
    """The right of one dispatcher to send for a number."""

    account = models.OneToOneField(WhatsAppAccount, models.CASCADE, primary_key=True, related_name="lease")
    holder = models.UUIDField(null=True)
    taken_at = models.DateTimeField(default=clock.now)
    expires_at = models.DateTimeField(default=clock.now)

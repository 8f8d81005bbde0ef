from django.db import models
from django.utils.translation import gettext_lazy as _

from conversations import clock
from conversations.models.tenants import Tenant


class AuditEntry(models.Model):
    """Who did what. Names are copied, so an entry outlives the user and the row that it tells of."""

    class Action(models.TextChoices):
        SIGNED_IN = "signed_in", _("Signed in")
        SIGN_IN_FAILED = "sign_in_failed", _("Failed to sign in")
        SECOND_FACTOR_ON = "second_factor_on", _("Turned on the second factor")
        SECOND_FACTOR_OFF = "second_factor_off", _("Removed the second factor")
        SECOND_FACTOR_FAILED = "second_factor_failed", _("Gave a wrong second-factor code")
        RECOVERY_CODES_MADE = "recovery_codes_made", _("Made new recovery codes")
        RECOVERY_CODE_USED = "recovery_code_used", _("Used a recovery code")
        SIGNED_OUT_EVERYWHERE = "signed_out_everywhere", _("Signed out everywhere")
        INVITED = "invited", _("Invited")
        ADDED = "added", _("Added")
        CHANGED = "changed", _("Changed")
        DELETED = "deleted", _("Deleted")
        REVOKED = "revoked", _("Revoked")
        ROTATED = "rotated", _("Rotated")
        CONNECTED = "connected", _("Connected")
        TOKEN_REPLACED = "token_replaced", _("Replaced the token")
        RESUMED = "resumed", _("Resumed sending")
        REPLAYED = "replayed", _("Replayed")
        EXPORTED = "exported", _("Exported")
        ERASED = "erased", _("Erased")

    # None for what concerns no one tenant, which only the operator sees.
    tenant = models.ForeignKey(
        Tenant, models.SET_NULL, null=True, related_name="+", db_index=False, verbose_name=_("company")
    )
    at = models.DateTimeField(_("time"), default=clock.now)
    actor = models.TextField(_("who"), blank=True)  # Empty for the command line
    action = models.CharField(_("action"), max_length=32, choices=Action)
    target_type = models.CharField(max_length=64, blank=True)  # A model's name
    target_id = models.CharField(max_length=64, blank=True, db_index=True)
    target_name = models.TextField(blank=True)
    detail = models.TextField(_("detail"), blank=True)

    class Meta:
        verbose_name = _("audit entry")
        verbose_name_plural = _("audit trail")
        indexes = [models.Index(fields=["tenant", "-id"], name="audit_trail")]

    def __str__(self) -> str:
        return f"{self.get_action_display()} {self.target_name}".strip()

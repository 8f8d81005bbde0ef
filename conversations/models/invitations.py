from django.db import models
from django.utils.translation import gettext_lazy as _

from conversations import clock
from conversations.models.base import PublicModel
from conversations.models.tenants import Membership, Tenant, User


class Invitation(PublicModel):
    """An offer to join a tenant. It points at no account, and is deleted when it is accepted."""

    class Mail(models.TextChoices):
        NOT_SENT = "not_sent"
        SENT = "sent"
        FAILED = "failed"

    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="invitations", db_index=False)
    email = models.EmailField(_("email"))
    role = models.CharField(_("role"), max_length=16, choices=Membership.Role)
    allows_password = models.BooleanField(default=True)  # Else a new account must use single sign-on
    invited_by = models.ForeignKey(User, models.CASCADE, related_name="+")
    expires_at = models.DateTimeField(_("expires"))
    mail = models.CharField(max_length=16, choices=Mail, default=Mail.NOT_SENT.value)

    class Meta:
        verbose_name = _("invitation")
        verbose_name_plural = _("invitations")
        constraints = [models.UniqueConstraint(fields=["tenant", "email"], name="one_invitation")]

    def __str__(self) -> str:
        return self.email

    @property
    def is_expired(self) -> bool:
        return self.expires_at <= clock.now()

    @property
    def inviter(self) -> str:
        """With the address, since anyone can choose any name."""
        user = self.invited_by
        return f"{user.name} ({user.email})" if user.name else user.email

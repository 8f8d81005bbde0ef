from functools import cached_property
from typing import Any, ClassVar
from uuid import UUID

from django.conf import settings
from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.models import PermissionsMixin
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from conversations import clock
from conversations.models.base import PublicModel

WEEK_IN_MINUTES = 7 * 24 * 60
MIN_RETENTION_DAYS = 30


class Tenant(PublicModel):
    slug = models.SlugField(
        _("short name"), unique=True, help_text=_("Names the company on the command line.")
    )
    name = models.CharField(_("name"), max_length=200)
    country = models.CharField(
        _("country"),
        max_length=2,
        blank=True,
        help_text=_("Two letters, such as EC. Phones typed without + are read in it."),
    )
    time_zone = models.CharField(_("time zone"), max_length=64, default="UTC")
    human_hold_minutes = models.PositiveIntegerField(
        _("minutes that staff keep a conversation"),
        default=60,
        validators=[MinValueValidator(1), MaxValueValidator(WEEK_IN_MINUTES)],
        help_text=_("Agents may reply again after this long with no staff action."),
    )
    ai_wait_minutes = models.PositiveIntegerField(
        _("minutes to wait for an agent"),
        default=5,
        validators=[MaxValueValidator(WEEK_IN_MINUTES)],
        help_text=_("A conversation needs a person once an agent has left it waiting this long."),
    )
    stop_words = models.CharField(
        _("stop words"),
        max_length=500,
        default="BAJA, STOP, SAIR",
        blank=True,
        help_text=_(
            "Separated by commas. One of these, alone or with a please or thanks, opts the customer out."
        ),
    )
    start_words = models.CharField(
        _("start words"),
        max_length=500,
        default="ALTA, START",
        blank=True,
        help_text=_("Separated by commas. One of these opts them back in."),
    )
    confirm_consent = models.BooleanField(
        _("confirm stop and start words"),
        default=True,
        help_text=_("The customer gets one short message that says how to undo the change."),
    )
    opt_out_confirmation = models.CharField(
        _("confirmation of a stop word"),
        max_length=500,
        blank=True,
        help_text=_("Empty for the standard message, in your country's language."),
    )
    opt_in_confirmation = models.CharField(
        _("confirmation of a start word"),
        max_length=500,
        blank=True,
        help_text=_("Empty for the standard message, in your country's language."),
    )
    send_read_receipts = models.BooleanField(
        _("send read receipts"),
        default=True,
        help_text=_("Customers see blue ticks once staff have opened their message."),
    )
    retention_days = models.PositiveSmallIntegerField(
        _("days to keep messages"),
        null=True,
        blank=True,
        validators=[MinValueValidator(MIN_RETENTION_DAYS)],
        help_text=_(
            "Older messages and their files are deleted for good, and leave the reports. Empty keeps all."
        ),
    )
    created_at = models.DateTimeField(default=clock.now, editable=False)

    class Meta:
        verbose_name = _("company")
        verbose_name_plural = _("companies")

    def __str__(self) -> str:
        return self.name


class UserManager(BaseUserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> "User":
        return self.get(email=(username or "").lower())

    def create_user(self, email: str, password: str | None = None, **fields: Any) -> "User":
        user = self.model(email=email.lower(), **fields)
        user.set_password(password)
        user.save()
        return user

    def create_superuser(self, email: str, password: str | None = None, **fields: Any) -> "User":
        return self.create_user(email, password, is_superuser=True, **fields)


class User(AbstractBaseUser, PermissionsMixin):
    """Someone who signs in. A superuser is the operator, who sees every tenant."""

    email = models.EmailField(_("email"), unique=True)
    name = models.CharField(_("name"), max_length=200, blank=True)
    language = models.CharField(max_length=8, choices=settings.LANGUAGES, blank=True)
    time_zone = models.CharField(max_length=64, blank=True, help_text="Empty for the tenant's.")
    is_active = models.BooleanField(_("may sign in"), default=True)
    # The tenant whose admin may know the password. The account needs a new one to join another tenant.
    password_set_by = models.ForeignKey(Tenant, models.PROTECT, null=True, editable=False, related_name="+")
    sessions_ended_at = models.DateTimeField(null=True, editable=False)
    created_at = models.DateTimeField(default=clock.now, editable=False)

    objects: ClassVar[UserManager] = UserManager()

    USERNAME_FIELD = EMAIL_FIELD = "email"

    class Meta:
        verbose_name = _("sign-in account")
        verbose_name_plural = _("sign-in accounts")

    def __str__(self) -> str:
        return self.name or self.email

    def get_session_auth_hash(self) -> str:
        """Django ends any session that was opened while this had another value."""
        of_password = super().get_session_auth_hash()
        ended_at = self.sessions_ended_at
        return f"{of_password}:{clock.microseconds(ended_at)}" if ended_at else of_password

    @property
    def is_staff(self) -> bool:
        """Django's name for "may open the admin"."""
        return self.is_superuser or bool(self.administered_tenant_ids)

    @cached_property
    def administered_tenant_ids(self) -> list[UUID]:
        return list(self.memberships.filter(role=Membership.Role.ADMIN).values_list("tenant_id", flat=True))


class Membership(models.Model):
    class Role(models.TextChoices):
        STAFF = "staff", _("Staff")
        SUPERVISOR = "supervisor", _("Supervisor")
        ADMIN = "admin", _("Admin")

        @classmethod
        def at_least(cls, role: str) -> list[str]:
            """Each role may do everything that the earlier ones may."""
            return cls.values[cls.values.index(role) :]

    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="memberships", db_index=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(_("role"), max_length=16, choices=Role, default=Role.STAFF)

    class Meta:
        verbose_name = _("user")
        verbose_name_plural = _("users")
        constraints = [models.UniqueConstraint(fields=["tenant", "user"], name="one_membership")]

    def __str__(self) -> str:
        return self.user.email

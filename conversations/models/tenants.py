from functools import cached_property
from typing import Any, ClassVar
from uuid import UUID

from django.conf import settings
from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.models import PermissionsMixin
from django.core.validators import MinValueValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from conversations import clock
from conversations.models.base import PublicModel


class Tenant(PublicModel):
    slug = models.SlugField(unique=True)
    name = models.CharField(max_length=200)
    country = models.CharField(
        max_length=2, blank=True, help_text="Two letters, such as EC. Phones typed without + are read in it."
    )
    time_zone = models.CharField(max_length=64, default="UTC")
    human_hold_minutes = models.PositiveIntegerField(
        default=60,
        validators=[MinValueValidator(1)],
        help_text="Agents may reply again after this long with no staff action.",
    )
    ai_wait_minutes = models.PositiveIntegerField(
        default=5, help_text="A conversation needs a person once an agent has left it waiting this long."
    )
    send_read_receipts = models.BooleanField(
        default=True, help_text="Customers see blue ticks once staff have opened their message."
    )
    stop_words = models.CharField(max_length=500, default="BAJA, STOP, SAIR", blank=True)
    start_words = models.CharField(max_length=500, default="ALTA, START", blank=True)
    created_at = models.DateTimeField(default=clock.now, editable=False)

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

    email = models.EmailField(unique=True)
    name = models.CharField(max_length=200, blank=True)
    language = models.CharField(max_length=8, choices=settings.LANGUAGES, blank=True)
    time_zone = models.CharField(max_length=64, blank=True, help_text="Empty for the tenant's.")
    is_active = models.BooleanField(default=True)
    created_at = models.DateTimeField(default=clock.now, editable=False)

    objects: ClassVar[UserManager] = UserManager()

    USERNAME_FIELD = EMAIL_FIELD = "email"

    def __str__(self) -> str:
        return self.name or self.email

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

    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=16, choices=Role, default=Role.STAFF)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant", "user"], name="one_membership")]

    def __str__(self) -> str:
        return f"{self.user} ({self.role})"

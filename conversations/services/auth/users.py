"""Adding and removing people, and their passwords and sessions. There is no open sign-up."""

from uuid import UUID

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.db.transaction import atomic

from conversations import clock
from conversations.models import Membership, Tenant, User
from conversations.services.common.refusals import Invalid


def tenants_of(user: User) -> QuerySet[Tenant]:
    tenants = Tenant.objects.all() if user.is_superuser else Tenant.objects.filter(memberships__user=user)
    return tenants.order_by("name", "id")


def find_user(email: str) -> User | None:
    return User.objects.filter(email=_checked_email(email)).first()


@atomic
def add_member(
    tenant: Tenant, *, email: str, role: str, password: str | None = None, name: str = ""
) -> Membership:
    """Someone who already has an account keeps their password and name, and gets the role.

    With no password, a new user signs in through OpenID Connect or sets one by email.
    """
    if role not in Membership.Role.values:
        raise Invalid("role", f"Choose a role from {', '.join(Membership.Role.values)}.")
    user = find_user(email)
    if user is None:
        if password is not None:
            _check_password(password)
        user = User.objects.create_user(_checked_email(email), password, name=name[:200])
    elif (
        user.password_set_by_id not in (None, tenant.id)
        and not user.memberships.filter(tenant=tenant).exists()
    ):
        words = (
            "Another company's admin may know this account's password. Invite its owner in the admin, "
            "or first set another password there as the operator."
        )
        raise Invalid("email", words)
    return Membership.objects.update_or_create(tenant=tenant, user=user, defaults={"role": role})[0]


def may_set_password(tenant_id: UUID, user: User) -> bool:
    """Whether that tenant's admins may. They could know it already, and it opens no other tenant."""
    is_only_theirs = not user.is_superuser and not user.memberships.exclude(tenant_id=tenant_id).exists()
    return user.password_set_by_id == tenant_id and user.is_active and is_only_theirs


def end_sessions(user: User) -> None:
    user.sessions_ended_at = clock.now()
    user.save(update_fields=["sessions_ended_at"])


def set_password(user: User, password: str, *, by_admin_of: Tenant | None) -> None:
    """It ends the user's sessions. `by_admin_of` is None when no tenant's admin can know the password."""
    _check_password(password)
    user.set_password(password)
    user.password_set_by = by_admin_of
    user.save(update_fields=["password", "password_set_by"])


def _checked_email(email: str) -> str:
    try:
        return User._meta.get_field("email").clean(email.strip().lower(), None)
    except ValidationError as error:
        raise Invalid("email", " ".join(error.messages)) from None


def _check_password(password: str) -> None:
    try:
        validate_password(password)
    except ValidationError as error:
        raise Invalid("password", " ".join(error.messages)) from None

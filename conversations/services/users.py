"""Adding people to a tenant. There is no open sign-up."""

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.db.transaction import atomic
from django.utils.translation import gettext as _

from conversations.db.changes import retry_races, transaction
from conversations.models import Conversation, Membership, Tenant, User
from conversations.services import access, transitions
from conversations.services.refusals import Invalid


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
    elif user.password_set_by_id not in (None, tenant.id):
        words = _(
            "Another company's admin chose this account's password. Its owner must first reset it by email, "
            "or the operator must set another."
        )
        raise Invalid("email", words)
    return Membership.objects.update_or_create(tenant=tenant, user=user, defaults={"role": role})[0]


def set_password(user: User, password: str, *, by_admin_of: Tenant | None) -> None:
    """It ends the user's sessions. `by_admin_of` is None for the operator."""
    _check_password(password)
    user.set_password(password)
    user.password_set_by = by_admin_of
    user.save(update_fields=["password", "password_set_by"])


@retry_races
def remove_member(member: Membership) -> None:
    owned = Conversation.objects.filter(tenant_id=member.tenant_id, assignee_id=member.user_id)
    with transaction() as changes:
        open_ids = list(owned.filter(resolved_at=None).values_list("id", flat=True))
        for conversation in access.lock_conversations(open_ids).values():
            if conversation.assignee_id == member.user_id:
                transitions.assign(changes, conversation, None, None)
        transitions.forget_owner(owned.filter(resolved_at__isnull=False))
        member.delete()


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

"""The audit trail."""

from uuid import UUID

from django.db.models import Model

from conversations.models import AuditEntry, Conversation, Customer, EventEndpoint, User
from conversations.services.common.actors import Actor

Action = AuditEntry.Action


def record(
    action: str,
    *,
    tenant_id: UUID | None,
    by: Actor | User | None,
    target: Model | None = None,
    detail: str = "",
) -> None:
    """`by` is None on the command line. Nothing erases `detail`, so keep customers' data out of it."""
    entry = AuditEntry(tenant_id=tenant_id, action=action, actor=_name_of(by), detail=detail)
    if target is not None:
        entry.target_type, entry.target_id = str(target._meta.model_name), str(target.pk)
        entry.target_name = _target_name(target)
    entry.save()


def _target_name(target: Model) -> str:
    if isinstance(target, EventEndpoint):
        return target.public_name
    return str(target.pk if isinstance(target, Customer | Conversation) else target)


def record_for_account(action: str, user: User, *, by: User | None, detail: str = "") -> None:
    """In the trail of each of the user's tenants. No tenant gets to watch the operator by adding them."""
    tenant_ids: list[UUID | None] = [member.tenant_id for member in user.memberships.all()]
    for tenant_id in tenant_ids if tenant_ids and not user.is_superuser else [None]:
        record(action, tenant_id=tenant_id, by=by, target=user, detail=detail)


def _name_of(by: Actor | User | None) -> str:
    who = (by.user or by.api_key) if isinstance(by, Actor) else by
    return who.email if isinstance(who, User) else str(who or "")

"""The people who can own a company's conversations, and what happens to those when one of them leaves."""

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from conversations.db.changes import retry_races, transaction
from conversations.models import Conversation, Invitation, Membership, User
from conversations.services.auth.users import end_sessions
from conversations.services.common.actors import Actor
from conversations.services.common.refusals import NotFound
from conversations.services.threads import access, transitions


def list_colleagues(actor: Actor) -> QuerySet[User]:
    """The tenant's people, and the operator for themselves."""
    members = Membership.objects.filter(tenant_id=actor.tenant_id).values("user_id")
    oneself = Q(id=actor.user.pk) if actor.user else Q()
    return User.objects.filter(Q(id__in=members) | oneself).order_by("name", "email")


def find_colleague(actor: Actor, user_id: int | None) -> User | None:
    """Someone who can own a conversation, or None for no one."""
    found = list_colleagues(actor).filter(id=user_id, is_active=True).first() if user_id else None
    if user_id and found is None:
        raise NotFound(_("That person is not on this team."), field="to")
    return found


@retry_races
def remove_member(member: Membership) -> None:
    owned = Conversation.objects.filter(tenant_id=member.tenant_id, assignee_id=member.user_id)
    with transaction() as changes:
        open_ids = list(owned.filter(resolved_at=None).values_list("id", flat=True))
        for conversation in access.lock_conversations(open_ids).values():
            if conversation.assignee_id == member.user_id:
                transitions.assign(changes, conversation, None, None)
        transitions.forget_owner(owned.filter(resolved_at__isnull=False))
        # They may hold the link of an invitation that they sent or received.
        theirs = Q(invited_by=member.user) | Q(email=member.user.email)
        Invitation.objects.filter(theirs, tenant_id=member.tenant_id).delete()
        if not member.user.is_superuser:  # The operator's access rests on no membership.
            end_sessions(member.user)
        member.delete()

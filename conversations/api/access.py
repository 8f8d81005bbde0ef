"""Who may call what. An authentication class answers `(user or None, Actor)`."""

from dataclasses import dataclass

from rest_framework.authentication import BaseAuthentication
from rest_framework.request import Request

from conversations.models import Membership
from conversations.services.auth.api_keys import authenticate
from conversations.services.common.actors import Actor
from conversations.services.common.refusals import Forbidden

Role = Membership.Role


class KeyAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[None, Actor] | None:
        key = authenticate(request._request.META)
        return (None, Actor(key.tenant_id, api_key=key)) if key else None


@dataclass(frozen=True)
class Need:
    """What a call takes: of a key, one of the scopes and the tool; of a user, this role or a higher one."""

    scopes: tuple[str, ...]
    tool: str | None = None
    role: str = Role.STAFF

    def check(self, actor: Actor) -> None:
        if key := actor.api_key:
            if not any(scope in key.scopes for scope in self.scopes):
                raise Forbidden(f"This key needs the scope {' or '.join(self.scopes)}.")
            if self.tool and self.tool not in key.tools:
                raise Forbidden(f"This key needs the tool {self.tool}.")
        elif not self._is_held_by_user(actor):
            raise Forbidden(f"This needs the role {self.role}.")

    def _is_held_by_user(self, actor: Actor) -> bool:
        if actor.user is None:
            return False
        memberships = actor.user.memberships.filter(
            tenant_id=actor.tenant_id, role__in=Role.at_least(self.role)
        )
        return actor.user.is_superuser or memberships.exists()


READ_MESSAGES = Need(("read",), "get_conversation_messages")
REPLY = Need(("reply",), "reply_to_conversation")
NOTIFY = Need(("notify",))
READ_OR_NOTIFY = Need(("read", "notify"))
# Not `reply`: an agent could then lift the hold that keeps it out.
STAFF_ACTION = Need(("manage",))
MANAGE = Need(("manage",), role=Role.ADMIN)
# Events quote messages, so a key that may not read them may not have them posted either.
POST_EVENTS = Need(("manage",), "get_conversation_messages", role=Role.ADMIN)

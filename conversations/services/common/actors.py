from dataclasses import dataclass
from uuid import UUID

from conversations.models import ApiKey, User


@dataclass(frozen=True, slots=True)
class Actor:
    """Who is asking. It alone decides the tenant."""

    tenant_id: UUID
    api_key: ApiKey | None = None
    user: User | None = None
    # Set during a voice call: only this phone's conversations exist. "" matches none.
    only_phone_key: str | None = None
    call_sid: str = ""
    agent_id: str = ""

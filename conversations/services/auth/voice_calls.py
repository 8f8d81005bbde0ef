"""Phone calls. Whoever phones can steer a voice agent, so it sees only the caller's own conversations."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from conversations.models import ApiKey
from conversations.services.common import phones
from conversations.services.common.actors import Actor
from conversations.services.common.refusals import Forbidden, Invalid

MAX_ID_LENGTH = 200
NO_PHONE = ""


def actor_for(key: ApiKey, meta: Mapping[str, Any]) -> Actor:
    """`meta` is a tool call's `_meta`. A `caller` that cannot be read sees nothing."""
    if key.organization_id and _detail(meta, "organization_id") != key.organization_id:
        raise Forbidden("This key works only in phone calls of the organization that it is pinned to.")
    if "caller" not in meta:
        return Actor(key.tenant_id, key)
    return Actor(
        key.tenant_id,
        key,
        only_phone_key=None if key.sees_all_callers else _phone_key(_detail(meta, "phone"), key),
        call_sid=_detail(meta, "call_sid")[:MAX_ID_LENGTH],
        agent_id=_detail(meta, "agent_id")[:MAX_ID_LENGTH],
    )


def narrowing_note(actor: Actor, *, found: bool) -> str:
    """Tells a voice agent why its list of conversations is short."""
    if actor.only_phone_key == NO_PHONE:
        note = "The caller's phone is not known, so no conversation can be shown during this call."
    else:
        note = "During a call, only the caller's own conversations are shown."
    if not found:
        note += " A first message to someone takes POST /api/v1/notifications, not these tools."
    return note


def _detail(meta: Mapping[str, Any], name: str) -> str:
    caller = meta.get("caller")
    value = caller.get(name) if isinstance(caller, dict) else None
    return str(value).strip() if type(value) in (str, int) else ""


def _phone_key(phone: str, key: ApiKey) -> str:
    with suppress(Invalid):
        return phones.phone_key(phones.parse_phone(phone, key.tenant.country))
    return NO_PHONE

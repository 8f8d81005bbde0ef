"""Reads the items of a webhook that concern one customer."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from conversations.stored_errors import StoredError
from conversations.whatsapp.payloads import read_payload
from conversations.whatsapp.webhooks import Item, Malformed, read_time

MAX_ID_LENGTH = 512
_PHONE = re.compile(r"\+?([0-9]{5,20})")
_STATUSES = {"sent": "sent", "delivered": "delivered", "read": "read", "played": "read", "failed": "failed"}
_IGNORED_STATUSES = ("deleted", "warning")


@dataclass(frozen=True, slots=True)
class Person:
    phone: str | None = None  # With its +
    user_id: str | None = None
    name: str = ""
    username: str = ""

    def __bool__(self) -> bool:
        return bool(self.phone or self.user_id)


@dataclass(slots=True)
class IncomingMessage:
    person: Person
    at: datetime
    wamid: str
    message_type: str
    payload: dict[str, Any]
    quoted_wamid: str | None = None
    sha256: str = ""
    from_business: bool = False  # Staff wrote it in the Business app
    imported: bool = False  # From the Business app's history
    amends: str | None = None  # The message that it edits or deletes
    becomes: Person | None = None  # The sender's new identity
    fills_placeholder: bool = False


@dataclass(slots=True)
class Receipt:
    person: Person
    wamid: str
    status: str
    callback_data: str
    error: Any
    billable: bool | None
    pricing_category: str


@dataclass(slots=True)
class Preference:
    person: Person
    at: datetime
    opted_out: bool


Incoming = IncomingMessage | Receipt | Preference


def read_item(item: Item, received_at: datetime) -> list[Incoming]:
    """Returns [] for an item that needs no action. Raises Malformed."""
    data = _required_object(item.data)
    if item.field == "standby":
        raise Malformed(StoredError.OTHER_RESPONDER)
    match item.kind:
        case "messages":
            person = _person(item, data.get("from"), data.get("from_user_id"))
            return [_message(data, person, received_at, imported=item.field == "history")]
        case "message_echoes":
            person = _person(item, data.get("to"), data.get("to_user_id"))
            return [_message(data, person, received_at, from_business=True, imported=item.field == "history")]
        case "statuses" if item.field != "calls" and data.get("status") not in _IGNORED_STATUSES:
            return [_receipt(item)]
        case "user_preferences" if data.get("category", "marketing_messages") == "marketing_messages":
            return [_preference(item, received_at)]
        case "calls" if (data.get("event"), data.get("direction")) == ("connect", "USER_INITIATED"):
            person = _person(item, data.get("from"), data.get("from_user_id"))
            return [_message({**data, "type": "call"}, person, received_at)]
        case "history":
            return list(_history(data, received_at))
    return []


def _id(value: Any) -> str | None:
    return value if isinstance(value, str) and 0 < len(value.encode()) <= MAX_ID_LENGTH else None


def _phone(value: Any) -> str | None:
    match = _PHONE.fullmatch(str(value))
    return f"+{match[1]}" if match else None


def _object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _required_object(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise Malformed(StoredError.NOT_AN_OBJECT)
    return value


def _person(item: Item, wa_id: Any, user_id: Any) -> Person:
    phone, user_id = _phone(wa_id), _id(user_id)
    match item.value.get("contacts"):
        case [dict(card)]:
            card_phone, card_user_id = _phone(card.get("wa_id")), _id(card.get("user_id"))
            # The contact card is used only when it cannot be someone else's.
            if user_id and card_user_id:
                is_theirs = user_id == card_user_id
            else:
                is_theirs = phone == card_phone if phone else not user_id
            if is_theirs:
                profile = _object(card.get("profile"))
                name, username = (str(profile.get(key) or "")[:256] for key in ("name", "username"))
                return Person(phone or card_phone, user_id or card_user_id, name, username)
    return Person(phone, user_id)


def _message(
    data: dict[str, Any],
    person: Person,
    received_at: datetime,
    from_business: bool = False,
    imported: bool = False,
) -> IncomingMessage:
    wamid = _id(data.get("id"))
    if not wamid:
        raise Malformed(StoredError.NO_ID)
    kind = _id(data.get("type")) or "unsupported"
    content = _object(data.get(kind))
    message = IncomingMessage(
        person=person,
        at=read_time(data.get("timestamp"), latest=received_at),
        wamid=wamid,
        message_type=kind,
        payload=read_payload(kind, data),
        quoted_wamid=_id(
            content.get("message_id") if kind == "reaction" else _object(data.get("context")).get("id")
        ),
        sha256=str(content.get("sha256") or ""),
        from_business=from_business,
        imported=imported,
    )
    if data.get("group_id"):
        raise Malformed(StoredError.IN_A_GROUP)
    if kind in ("edit", "revoke"):
        message.amends = _id(content.get("original_message_id"))
        if not message.amends:
            raise Malformed(StoredError.NO_ORIGINAL, kind)
        edited = _object(content.get("message"))
        message.payload = read_payload(str(edited.get("type")), edited)
    elif kind == "system" and content.get("type") in ("user_changed_number", "user_changed_user_id"):
        after = Person(_phone(content.get("wa_id") or content.get("new_wa_id")), _id(content.get("user_id")))
        earlier_id = _id(content.get("previous_user_id")) or person.user_id
        before = Person(person.phone, earlier_id if earlier_id != after.user_id else None)
        message.person, message.becomes = (before, after or None) if before else (after, None)
    if not message.person:
        raise Malformed(StoredError.NO_CUSTOMER)
    return message


def _receipt(item: Item) -> Receipt:
    data = item.data
    wamid, status = _id(data.get("id")), _STATUSES.get(str(data.get("status")))
    if not wamid or not status:
        raise Malformed(StoredError.BAD_STATUS)
    pricing, errors = _object(data.get("pricing")), data.get("errors")
    billable = pricing["type"] == "regular" if "type" in pricing else bool(pricing.get("billable"))
    return Receipt(
        person=_person(item, data.get("recipient_id"), data.get("recipient_user_id")),
        wamid=wamid,
        status=status,
        callback_data=str(data.get("biz_opaque_callback_data") or ""),
        error=errors[0] if isinstance(errors, list) and errors else None,
        billable=billable if pricing else None,
        pricing_category=str(pricing.get("category") or "")[:64],
    )


def _preference(item: Item, received_at: datetime) -> Preference:
    data = item.data
    person = _person(item, data.get("wa_id"), data.get("user_id"))
    if not person or data.get("value") not in ("stop", "resume", "signup"):
        raise Malformed(StoredError.BAD_PREFERENCE)
    return Preference(person, read_time(data.get("timestamp"), latest=received_at), data["value"] == "stop")


def _history(chunk: dict[str, Any], received_at: datetime) -> Iterator[IncomingMessage]:
    for thread in chunk.get("threads") or []:
        context = _object(_required_object(thread).get("context"))
        person = Person(_phone(context.get("wa_id") or thread.get("id")), _id(context.get("user_id")))
        for data in map(_required_object, thread.get("messages") or []):
            sender = {_phone(data.get("from")), _id(data.get("from_user_id"))} - {None}
            from_business = not sender & {person.phone, person.user_id}
            yield _message(data, person, received_at, from_business=from_business, imported=True)

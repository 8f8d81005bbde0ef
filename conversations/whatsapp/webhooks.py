"""Splits a webhook body into items, each of which is applied or kept on its own."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import orjson

from conversations.stored_errors import StoredError
from conversations.text import load_json

# The lists in a change's value whose members are items.
# Where an item names the customer whom it is from or for.
ADDRESS_KEYS = (
    "from_user_id",
    "recipient_user_id",
    "to_user_id",
    "user_id",
    "to",
    "from",
    "recipient_id",
    "wa_id",
)
LISTS = ("messages", "statuses", "message_echoes", "user_preferences", "calls", "history", "state_sync")
_MESSAGES_KEY = re.compile(rb'"messages"\s*:')


class Malformed(ValueError):
    def __init__(self, error: StoredError, *values: object) -> None:
        super().__init__(error % values)


@dataclass(slots=True)
class Item:
    entry: dict[str, Any]  # Its id and time, without its changes
    field: str
    value: dict[str, Any]  # Without the lists
    kind: str  # One of LISTS, or "" when the whole value is the item
    data: Any

    @property
    def waba_id(self) -> str:
        return str(self.entry.get("id"))

    @property
    def phone_number_id(self) -> str | None:
        metadata = self.value.get("metadata")
        return str(metadata.get("phone_number_id")) if isinstance(metadata, dict) else None

    def as_body(self) -> bytes:
        """A webhook that holds this item alone."""
        value = {**self.value, self.kind: [self.data]} if self.kind else self.data
        entry = {**self.entry, "changes": [{"field": self.field, "value": value}]}
        return orjson.dumps({"object": "whatsapp_business_account", "entry": [entry]})


def holds_only_receipts(body: bytes) -> bool:
    """A quick look, good enough to order the queue by."""
    return b'"statuses"' in body and not _MESSAGES_KEY.search(body)


def split(body: bytes) -> list[Item]:
    try:
        document = load_json(body.decode(errors="replace"))
    except ValueError as error:
        raise Malformed(StoredError.NOT_JSON, error) from None
    if not isinstance(document, dict) or not isinstance(document.get("entry"), list):
        raise Malformed(StoredError.NO_ENTRIES)
    return [item for entry in document["entry"] for item in _items_of(entry)]


def _items_of(entry: Any) -> Iterator[Item]:
    if not isinstance(entry, dict) or not isinstance(entry.get("changes"), list):
        yield Item({}, "", {}, "", entry)
        return
    heading = {key: entry[key] for key in ("id", "time") if key in entry}
    for change in entry["changes"]:
        if not isinstance(change, dict) or not isinstance(change.get("value"), dict):
            yield Item(heading, "", {}, "", change)
            continue
        field, value = str(change.get("field")), change["value"]
        lists = {kind: value.pop(kind) for kind in LISTS if kind in value}
        if not lists:
            yield Item(heading, field, value, "", value)
        contacts = _contacts_by_address(value.get("contacts"))
        for kind, members in lists.items():
            for data in members if isinstance(members, list) else [members]:
                yield Item(heading, field, _with_own_contacts(value, contacts, data), kind, data)


def _contacts_by_address(contacts: Any) -> dict[str, Any]:
    if not isinstance(contacts, list) or len(contacts) < 2:
        return {}
    cards = [card for card in contacts if isinstance(card, dict)]
    return {str(card[key]): card for card in cards for key in ("wa_id", "user_id") if card.get(key)}


def _with_own_contacts(value: dict[str, Any], contacts: dict[str, Any], data: Any) -> dict[str, Any]:
    """In a change with many senders, an item carries only its own sender's card."""
    if not contacts or not isinstance(data, dict):
        return value
    own = [contacts[str(data[key])] for key in ADDRESS_KEYS if str(data.get(key)) in contacts]
    return {**value, "contacts": own[:1]}


def read_time(seconds: Any, *, latest: datetime) -> datetime:
    """Meta's timestamp, capped."""
    try:
        return datetime.fromtimestamp(max(0, min(int(seconds), int(latest.timestamp()))), UTC)
    except (TypeError, ValueError, OverflowError):
        raise Malformed(StoredError.NO_TIMESTAMP) from None

"""Splits a webhook body into items, each of which is applied or kept on its own."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import orjson

from conversations.stored_errors import StoredError
from conversations.text import load_json

ACCOUNT_FIELDS = ("account_update", "business_capability_update", "phone_number_quality_update")
TEMPLATE_FIELDS = (
    *("message_template_status_update", "message_template_quality_update"),
    *("message_template_components_update", "template_category_update"),
)
# The fields that a Meta app must be subscribed to.
WEBHOOK_FIELDS = ("messages", "user_preferences", "smb_message_echoes", *TEMPLATE_FIELDS, *ACCOUNT_FIELDS)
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
# The lists in a change's value whose members are items.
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

    @property
    def addresses(self) -> list[str]:
        """The phones and user ids of the parties. Empty for an item that keeps them somewhere else."""
        return _addresses(self.kind, self.data)

    def as_body(self) -> bytes:
        """A webhook that holds this item alone."""
        value = {**self.value, self.kind: [self.data]} if self.kind else self.data
        entry = {**self.entry, "changes": [{"field": self.field, "value": value}]}
        return orjson.dumps({"object": "whatsapp_business_account", "entry": [entry]})


def holds_only_receipts(body: bytes) -> bool:
    """Guesses without parsing the body, which is good enough for ordering the queue."""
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
        members = [(kind, data) for kind, listed in lists.items() for data in _members(kind, listed)]
        cards = _cards_by_address(value.get("contacts"), shared=len(members) > 1)
        for kind, data in members:
            yield Item(heading, field, _with_own_card(value, cards, kind, data), kind, data)


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _members(kind: str, listed: Any) -> list[Any]:
    if kind == "history":
        return [part for chunk in _as_list(listed) for part in _split_history(chunk)]
    return _as_list(listed)


def _split_history(chunk: Any) -> Iterator[Any]:
    """A chunk holds many customers' threads. Each part has a chunk's shape, and one message."""
    if not isinstance(chunk, dict) or not chunk.get("threads"):
        yield chunk
        return
    for thread in _as_list(chunk["threads"]):
        if isinstance(thread, dict) and thread.get("messages"):
            for message in _as_list(thread["messages"]):
                yield {**chunk, "threads": [{**thread, "messages": [message]}]}
        else:
            yield {**chunk, "threads": [thread]}


def _addresses(kind: str, data: Any) -> list[str]:
    match kind, data:
        case "history", {"threads": [dict(thread)]}:
            return _addresses("", {"to": thread.get("id")}) + _addresses("", thread.get("context"))
        case _, dict():
            return [str(data[key]).lstrip("+") for key in ADDRESS_KEYS if data.get(key)]
    return []


def _cards_by_address(contacts: Any, *, shared: bool) -> dict[str, Any]:
    """Returns {} in the usual case of one item with one contact card, which needs no matching."""
    if not isinstance(contacts, list) or (len(contacts) < 2 and not shared):
        return {}
    return {address: card for card in contacts for address in _addresses("", card)}


def _with_own_card(value: dict[str, Any], cards: dict[str, Any], kind: str, data: Any) -> dict[str, Any]:
    """In a change with many senders, an item carries only its own sender's card."""
    if not cards:
        return value
    addresses = _addresses(kind, data)
    if not addresses and len(value["contacts"]) == 1:
        return value  # Only the card says who it is from.
    return {**value, "contacts": [cards[address] for address in addresses if address in cards][:1]}


def read_time(seconds: Any, *, latest: datetime) -> datetime:
    """Reads Meta's timestamp. One that is after `latest` counts as `latest`."""
    try:
        return datetime.fromtimestamp(max(0, min(int(seconds), int(latest.timestamp()))), UTC)
    except (TypeError, ValueError, OverflowError):
        raise Malformed(StoredError.NO_TIMESTAMP) from None

"""Everything the stand-in knows. Only the server's event loop touches it, so nothing is locked."""

import random
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from conversations.sandbox.faults import Faults
from conversations.sandbox.identity import phone_key, user_id_of
from conversations.sandbox.limits import Limits

Json = dict[str, Any]

WINDOW_SECONDS = 24 * 3600
CHAT_LENGTH = 500


@dataclass
class Config:
    latency: float = 0
    receipts: list[str] = field(default_factory=lambda: ["sent", "delivered", "read"])
    receipt_delay: float = 0.05
    repeat_receipts: float = 0
    shuffle_receipts: bool = False
    seed: int | None = None
    enforce_throughput: bool = True
    enforce_pair_limit: bool = True
    enforce_window: bool = True
    window_error: str = "receipt"
    template_page_size: int = 25
    template_review: str = "approve"


@dataclass
class Number:
    phone_number_id: str
    waba_id: str
    access_token: str
    app_secret: str
    display_phone_number: str = "+1 555-000-0001"
    verified_name: str = "Tienda Andina"
    webhook_url: str | None = None
    throughput: float = 80
    messaging_limit: str | int = "TIER_100K"
    dead_tokens: list[str] = field(default_factory=list)

    @property
    def digits(self) -> str:
        return "".join(filter(str.isdigit, self.display_phone_number))


@dataclass
class Waba:
    id: str
    # Keyed by "name/language", which is what a send gives.
    templates: dict[str, Json] = field(default_factory=dict)
    edited_at: dict[str, float] = field(default_factory=dict)
    deleted_at: dict[str, float] = field(default_factory=dict)
    # None until asked either way. Webhooks flow then too, so that tests need not subscribe first.
    subscribed: bool | None = None


def template_key(name: str, language: str) -> str:
    return f"{name}/{language}"


@dataclass
class Media:
    id: str
    mime_type: str
    sha256: str  # hex
    size: int
    phone_number_id: str | None = None


@dataclass
class Upload:
    """A session of the Resumable Upload API. Its bytes are only ever counted."""

    length: int
    mime_type: str
    offset: int = 0


@dataclass(slots=True)
class Chat:
    """One customer's thread with one business number, as the customer's phone shows it."""

    phone_number_id: str
    user_id: str
    wa_id: str | None = None
    name: str | None = None
    username: str | None = None
    hide_phone: bool = False
    last_written_at: float = 0
    typing_until: float = 0
    messages: list[Json] = field(default_factory=list)

    def add(self, entry: Json) -> None:
        self.messages.append(entry)
        del self.messages[:-CHAT_LENGTH]

    def has(self, wamid: str) -> bool:
        return any(entry["id"] == wamid for entry in reversed(self.messages))

    def contact(self, *, with_phone: bool) -> Json:
        contact: Json = {"user_id": self.user_id}
        if with_phone and self.wa_id:
            contact["wa_id"] = self.wa_id
        if self.name:
            contact["profile"] = {"name": self.name}
            if self.username:
                contact["profile"]["username"] = self.username
        return contact


class Send(NamedTuple):
    """A line of the log. The body stays as bytes, which keeps a long run small."""

    at: float
    phone_number_id: str
    to: Any
    body: bytes
    outcome: str
    code: int | None
    wamid: str | None


class State:
    def __init__(self, media_dir: Path) -> None:
        self.media_dir = media_dir
        self.clear()

    def clear(self) -> None:
        self.config = Config()
        self.random = random.Random()
        self.faults = Faults(self.random)
        self.limits = Limits()
        self.numbers: dict[str, Number] = {}
        self.wabas: dict[str, Waba] = {}
        self.media: dict[str, Media] = {}
        self.uploads: dict[str, Upload] = {}
        self.upload_handles: dict[str, str] = {}  # handle: MIME type
        self.chats: dict[tuple[str, str], Chat] = {}
        self.chats_by_phone: dict[tuple[str, str], Chat] = {}
        self.chats_by_inbound_id: dict[str, Chat] = {}
        self.log: list[Send] = []
        self.outcomes = dict.fromkeys(("delivered", "refused", "failed", "lost"), 0)
        self.unsaved = True

    def record(self, send: Send) -> None:
        self.log.append(send)
        self.outcomes[send.outcome] += 1

    def numbers_of(self, waba_id: str) -> list[Number]:
        return [number for number in self.numbers.values() if number.waba_id == waba_id]

    def find_chat(self, phone_number_id: str, wa_id: str | None, user_id: str | None) -> Chat | None:
        if user_id:
            return self.chats.get((phone_number_id, user_id))
        return self.chats_by_phone.get((phone_number_id, phone_key(wa_id or "")))

    def chat(self, phone_number_id: str, wa_id: str | None, user_id: str | None) -> Chat:
        """Find or start a chat. Given both ids, the phone belongs to that user from now on."""
        chat = self.find_chat(phone_number_id, wa_id, user_id)
        if chat is None:
            user_id = user_id or user_id_of(wa_id or "")
            chat = self.chats.setdefault((phone_number_id, user_id), Chat(phone_number_id, user_id))
        if wa_id and user_id:
            chat.wa_id = wa_id
            self.chats_by_phone[phone_number_id, phone_key(wa_id)] = chat
        return chat

"""Keeps the state across a restart. Faults, settings, the log and unposted webhooks are not kept."""

import json
import tempfile
from dataclasses import asdict
from pathlib import Path

from conversations.sandbox.state import Chat, Media, Number, State, Waba


def save(state: State, path: Path) -> None:
    kept = {
        "numbers": [asdict(number) for number in state.numbers.values()],
        "wabas": [asdict(waba) for waba in state.wabas.values()],
        "media": [asdict(media) for media in state.media.values()],
        "chats": [asdict(chat) for chat in state.chats.values()],
        "phones": [[*key, chat.user_id] for key, chat in state.chats_by_phone.items()],
        "upload_handles": state.upload_handles,
    }
    # Renamed into place so that a kill never leaves half a file. It is created with mode 0600.
    with tempfile.NamedTemporaryFile("w", dir=path.parent, prefix=path.name, delete=False) as draft:
        json.dump(kept, draft)
    Path(draft.name).replace(path)
    state.unsaved = False


def load(state: State, path: Path) -> None:
    kept = json.loads(path.read_text())
    state.numbers = {number["phone_number_id"]: Number(**number) for number in kept["numbers"]}
    state.wabas = {waba["id"]: Waba(**waba) for waba in kept["wabas"]}
    state.media = {media["id"]: Media(**media) for media in kept["media"]}
    state.upload_handles = kept["upload_handles"]
    for chat in (Chat(**fields) for fields in kept["chats"]):
        state.chats[chat.phone_number_id, chat.user_id] = chat
        for entry in chat.messages:
            if entry["from"] == "customer":
                state.chats_by_inbound_id[entry["id"]] = chat
    for phone_number_id, phone, user_id in kept["phones"]:
        state.chats_by_phone[phone_number_id, phone] = state.chats[phone_number_id, user_id]

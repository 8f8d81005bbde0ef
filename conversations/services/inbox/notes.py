"""Private notes, which neither the customer nor an agent can see."""

from dataclasses import dataclass
from typing import Annotated
from uuid import UUID

from annotated_types import MaxLen

from conversations.db.changes import Changes
from conversations.services.common.actors import Actor
from conversations.services.common.inputs import IdempotencyKey, Input
from conversations.services.common.representations import Json
from conversations.services.sending import idempotency
from conversations.services.sending.reply_fields import MAX_TEXT
from conversations.services.threads import access, transitions
from conversations.services.threads.messages import add_internal


@dataclass(frozen=True)
class NewNote(Input):
    verbatim = ("note",)

    note: Annotated[str, MaxLen(MAX_TEXT)]
    idempotency_key: IdempotencyKey = None


def add_note(actor: Actor, conversation_id: UUID, request: NewNote) -> None:
    text = request.note

    def add(changes: Changes) -> Json:
        conversation = access.get_conversation(actor, conversation_id, lock=True)
        transitions.extend_hold(changes, conversation)
        return {"id": str(add_internal(changes, conversation, "note", {"body": text}, by=actor).id)}

    idempotency.once(actor, request.idempotency_key, {"note": text}, add)

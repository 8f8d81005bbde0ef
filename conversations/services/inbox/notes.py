"""Private notes, which neither the customer nor an agent can see."""

from uuid import UUID

from conversations.db.changes import Changes
from conversations.services.common.actors import Actor
from conversations.services.common.arguments import Arguments, missing
from conversations.services.common.representations import Json
from conversations.services.sending import idempotency
from conversations.services.sending.reply_content import MAX_TEXT
from conversations.services.threads import access, transitions
from conversations.services.threads.messages import add_internal


def add_note(actor: Actor, conversation_id: UUID, arguments: Arguments) -> None:
    if (text := arguments.words("note", MAX_TEXT)) is None:
        raise missing("note")

    def add(changes: Changes) -> Json:
        conversation = access.get_conversation(actor, conversation_id, lock=True)
        transitions.extend_hold(changes, conversation)
        return {"id": str(add_internal(changes, conversation, "note", {"body": text}, by=actor).id)}

    idempotency.once(actor, arguments, {"note": text}, add)

"""Edits and deletions, which may arrive before the message that they change."""

from conversations.db.changes import Changes
from conversations.db.prepared import Prepared, Slot
from conversations.models import Amendment, Conversation, Event, Message
from conversations.services.common.representations import Json
from conversations.services.events.emit import events_about, show_change
from conversations.services.media.deletion import discard_unused
from conversations.services.threads.messages import searchable
from conversations.whatsapp.incoming import IncomingMessage

DELETED = {"body": "This message was deleted.", "deleted": True}

_by_target = Prepared(
    lambda: Amendment.objects.filter(target_wamid__any=Slot("wamids")).order_by("occurred_at", "id")
)


def apply_amendments(
    changes: Changes, arrivals: list[tuple[Conversation, IncomingMessage]], new_messages: list[Message]
) -> None:
    """Store the new amendments, and bring up to date each message that has any."""
    targets = {(message.conversation_id, message.wamid): message for message in new_messages}
    for conversation, incoming in arrivals:
        payload = incoming.payload if incoming.message_type == "edit" else None
        Amendment.objects.get_or_create(
            conversation=conversation,
            target_wamid=incoming.amends,
            wamid=incoming.wamid,
            defaults={"payload": payload, "occurred_at": incoming.at},
        )
        key = (conversation.id, incoming.amends)
        if key not in targets and (target := conversation.messages.filter(wamid=incoming.amends).first()):
            targets[key] = target
        show_change(changes, conversation)
    for amendment in _by_target.objects(wamids={wamid for _, wamid in targets}):
        if message := targets.get((amendment.conversation_id, amendment.target_wamid)):
            if amendment.payload is None:
                _delete(changes, message)
            else:
                _edit(changes, message, amendment.payload)


def apply_after_merge(changes: Changes, conversation: Conversation) -> None:
    """An edit or a deletion may have come under one identity, and its message under the other."""
    targets = conversation.messages.filter(wamid__in=conversation.amendments.values("target_wamid"))
    apply_amendments(changes, [], list(targets))


def _delete(changes: Changes, message: Message) -> None:
    """With every copy of what it said: its file, its edits and its event."""
    file_id, conversation_id = message.media_id, message.conversation_id
    changes.set(message, payload=DELETED, search_text="", media_id=None)
    if file_id:
        discard_unused(changes, [file_id])
    Amendment.objects.filter(
        conversation_id=conversation_id, target_wamid=message.wamid, payload__isnull=False
    ).delete()
    received = events_about([conversation_id]).filter(type=Event.Type.MESSAGE_RECEIVED)
    for event in received.filter(data__message__id=str(message.id)):
        data = event.data
        changes.set(event, data={**data, "message": {**data["message"], "payload": DELETED}})


def _edit(changes: Changes, message: Message, edited: Json) -> None:
    if not message.payload.get("deleted") and not edited.get("unreadable"):
        # Only words can be edited; the file stays the one that we copied.
        words = {key: edited[key] for key in ("body", "caption") if key in edited}
        kept = {key: value for key, value in message.payload.items() if key != "body"}
        payload = {**kept, **words, "edited": True}
        changes.set(message, payload=payload, search_text=searchable(payload))

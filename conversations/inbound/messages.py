"""Stores what customers, and staff in the Business app, have written."""

from datetime import datetime

from conversations import clock
from conversations.db.changes import Changes
from conversations.db.prepared import Prepared, Slot
from conversations.inbound.amendments import apply_amendments
from conversations.models import Conversation, Event, MediaFile, Message, WhatsAppAccount
from conversations.services import consent, events, history, outbox, shapes, threads, voice, window
from conversations.wakeups import Lane
from conversations.whatsapp.incoming import IncomingMessage
from conversations.whatsapp.payloads import MEDIA_TYPES

Arrival = tuple[WhatsAppAccount, IncomingMessage]

_stored = Prepared(
    lambda: Message.objects.filter(wamid__any=Slot("wamids"), wamid__isnull=False).values_list(
        "account_id", "wamid", "message_type"
    )
)
# Meta can post a placeholder first, and the message itself later under the same id.
_PLACEHOLDERS = ("unsupported", "media_placeholder")


def without_repeats(arrivals: list[Arrival]) -> list[Arrival]:
    wamids = {message.wamid for _, message in arrivals}
    seen = (
        {(account_id, wamid): kind for account_id, wamid, kind in _stored.tuples(wamids=wamids)}
        if wamids
        else {}
    )
    fresh = []
    for account, message in arrivals:
        earlier = seen.get((account.id, message.wamid))
        message.fills_placeholder = earlier in _PLACEHOLDERS and message.message_type not in _PLACEHOLDERS
        if earlier is None or message.fills_placeholder:
            seen[account.id, message.wamid] = message.message_type
            fresh.append((account, message))
    return fresh


def apply_messages(
    changes: Changes, arrivals: list[tuple[WhatsAppAccount, Conversation, IncomingMessage]]
) -> None:
    now = clock.now()
    stored: list[Message] = []
    received: list[tuple[Conversation, Message]] = []
    reopened: dict[int, Conversation] = {}
    for account, conversation, incoming in arrivals:
        if incoming.amends:
            continue
        message = _fill_placeholder(changes, conversation, incoming) or _store(
            changes, conversation, incoming
        )
        stored.append(message)
        if incoming.imported:
            events.show_change(changes, conversation)
        elif incoming.from_business:
            _note_app_reply(changes, conversation, incoming.at)
        else:
            received.append((conversation, message))
            if message.message_type != "system":
                says_stop = _note_customer_message(changes, account, conversation, message)
                if message.needs_reply and not says_stop and now < incoming.at + window.WINDOW:
                    reopened[id(conversation)] = conversation
    if not arrivals:
        return
    changes.flush()
    apply_amendments(changes, [(c, incoming) for _, c, incoming in arrivals if incoming.amends], stored)
    outbox.release_held(changes, reopened.values())
    quoted = history.quoted_ids(message for _, message in received)
    for conversation, message in received:
        quoted_id = quoted.get((conversation.id, message.quoted_wamid or ""))
        data = {
            "conversation": shapes.conversation_json(conversation, now),
            "message": shapes.message_json(message, conversation.id, quoted_id),
        }
        events.emit(changes, Event.Type.MESSAGE_RECEIVED, conversation.tenant_id, data, conversation.id)


def _store(changes: Changes, conversation: Conversation, incoming: IncomingMessage) -> Message:
    is_notice = incoming.message_type == "system" or incoming.payload.get("emoji") == ""
    message = threads.add_message(
        changes,
        conversation,
        at=incoming.at,
        direction="outbound" if incoming.from_business else "inbound",
        author=Message.Author.HUMAN if incoming.from_business else "",
        message_type=incoming.message_type,
        payload=incoming.payload,
        wamid=incoming.wamid,
        quoted_wamid=incoming.quoted_wamid,
        needs_reply=not (incoming.from_business or incoming.imported or is_notice),
        media_id=_request_copy(changes, conversation, incoming),
    )
    threads.bring_forward(changes, conversation, message)
    if message.needs_reply:
        changes.set(conversation, unread_count=conversation.unread_count + 1)
    return message


def _fill_placeholder(
    changes: Changes, conversation: Conversation, incoming: IncomingMessage
) -> Message | None:
    if not incoming.fills_placeholder:
        return None
    changes.flush()
    message = conversation.messages.get(wamid=incoming.wamid)
    changes.set(
        message,
        message_type=incoming.message_type,
        payload=incoming.payload,
        search_text=threads.searchable(incoming.payload),
        quoted_wamid=incoming.quoted_wamid,
        media_id=_request_copy(changes, conversation, incoming),
        position=threads.next_position(changes, conversation),
    )
    return message


def _request_copy(changes: Changes, conversation: Conversation, incoming: IncomingMessage) -> object:
    payload = incoming.payload
    if incoming.message_type not in MEDIA_TYPES or not payload.get("media_id"):
        return None
    changes.wake(Lane.MEDIA)
    file = MediaFile(
        tenant_id=conversation.tenant_id,
        account_id=conversation.account_id,
        media_id=payload["media_id"],
        mime_type=payload["mime_type"] or "",
        filename=payload["filename"] or "",
        sha256=incoming.sha256,
        copy_due_at=clock.now(),
    )
    return changes.add(file).id


def _note_customer_message(
    changes: Changes, account: WhatsAppAccount, conversation: Conversation, message: Message
) -> bool:
    """True when it is a stop word."""
    at = message.occurred_at
    changes.set(conversation, last_customer_at=max(at, conversation.last_customer_at or at))
    if message.needs_reply:
        changes.set(conversation, last_customer_position=message.position, resolved_at=None)
        changes.set(conversation, opened_at=min(at, conversation.opened_at or at))
        if not conversation.app_replied_at or at > conversation.app_replied_at:
            changes.set(conversation, awaiting_since=min(at, conversation.awaiting_since or at))
    is_words = message.message_type in ("text", "button", "interactive")
    opted_out = consent.keyword_choice(account.tenant, message.payload["body"]) if is_words else None
    if opted_out is not None:
        consent.record_choice(changes, conversation, opted_out=opted_out, at=at)
    return opted_out is True


def _note_app_reply(changes: Changes, conversation: Conversation, at: datetime) -> None:
    """Staff answered from the Business app, which counts as their reply."""
    changes.set(conversation, app_replied_at=max(at, conversation.app_replied_at or at))
    if conversation.handoff_at and at >= clock.whole_second(conversation.handoff_at):
        changes.set(conversation, handoff_at=None)
    if not conversation.resolved_at or at > conversation.resolved_at:
        voice.hold_for_staff(changes, conversation, at)
    threads.recount_awaiting(changes, conversation)
    events.show_change(changes, conversation)

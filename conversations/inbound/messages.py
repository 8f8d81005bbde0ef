"""Stores what customers, and staff in the Business app, have written."""

from conversations import clock
from conversations.db.changes import Changes
from conversations.db.prepared import Prepared, Slot
from conversations.inbound import consent_messages
from conversations.inbound.amendments import apply_amendments
from conversations.models import Conversation, Event, MediaFile, Message, Tenant, WhatsAppAccount
from conversations.queues import Queue
from conversations.services.common import representations, window
from conversations.services.contacts import consent
from conversations.services.events.emit import emit, show_change
from conversations.services.threads import history, outbox, transitions
from conversations.services.threads.messages import add_message, bring_forward, next_position, searchable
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
            show_change(changes, conversation)
        elif incoming.from_business:
            transitions.app_reply(changes, conversation, message)
        else:
            received.append((conversation, message))
            if message.message_type != "system":
                says_stop = _note_customer_message(changes, account.tenant, conversation, message)
                if not says_stop and message.payload.get("emoji") != "" and now < incoming.at + window.WINDOW:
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
            "conversation": representations.conversation_json(conversation, now),
            "message": representations.message_json(message, conversation.id, quoted_id),
        }
        emit(changes, Event.Type.MESSAGE_RECEIVED, conversation.tenant_id, data, conversation.id)


def _store(changes: Changes, conversation: Conversation, incoming: IncomingMessage) -> Message:
    message = add_message(
        changes,
        conversation,
        at=incoming.at,
        direction="outbound" if incoming.from_business else "inbound",
        author=Message.Author.HUMAN if incoming.from_business else "",
        message_type=incoming.message_type,
        payload=incoming.payload,
        wamid=incoming.wamid,
        quoted_wamid=incoming.quoted_wamid,
        needs_reply=_needs_reply(incoming),
        media_id=_request_copy(changes, conversation, incoming),
    )
    bring_forward(changes, conversation, message)
    return message


def _needs_reply(incoming: IncomingMessage) -> bool:
    return not (
        incoming.from_business or incoming.imported or incoming.message_type in ("system", "reaction")
    )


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
        search_text=searchable(incoming.payload),
        quoted_wamid=incoming.quoted_wamid,
        needs_reply=_needs_reply(incoming),
        media_id=_request_copy(changes, conversation, incoming),
        position=next_position(changes, conversation),
    )
    return message


def _request_copy(changes: Changes, conversation: Conversation, incoming: IncomingMessage) -> object:
    payload = incoming.payload
    if incoming.message_type not in MEDIA_TYPES or not payload.get("media_id"):
        return None
    changes.wake(Queue.MEDIA)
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
    changes: Changes, tenant: Tenant, conversation: Conversation, message: Message
) -> bool:
    """True when it is a stop word, whatever came of it."""
    request = consent_messages.read_request(changes, tenant, conversation, message)
    if request is None:
        transitions.receive(changes, conversation, message)
        return False
    is_change = not request.is_an_answer and consent.record_choice(
        changes, conversation, opted_out=request.opted_out, at=message.occurred_at
    )
    # A tap that opts out again leaves nothing to answer. Meta's own signal often arrives just before it.
    if is_change or (request.opted_out and not request.is_typed):
        changes.set(message, needs_reply=False)
    transitions.receive(changes, conversation, message)
    if is_change:
        consent_messages.confirm(changes, tenant, conversation, opted_out=request.opted_out)
    elif request.opted_out and request.is_typed:
        transitions.doubt_stop_word(changes, conversation, message)
    return request.opted_out

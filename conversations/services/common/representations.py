"""The JSON of the things that several topics show. It is the same in MCP, the API and events.

Each TypedDict is checked against its builder by mypy, and gives the OpenAPI and MCP schemas.
Conversations and messages are read by attribute, so a builder takes a model or a row of a prepared query.
"""

from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Any, NotRequired
from uuid import UUID

from pydantic import Field, WithJsonSchema
from typing_extensions import TypedDict

from conversations.clock import utc_timestamp
from conversations.models import Notification, WhatsAppAccount
from conversations.models.notifications import Kind, Status
from conversations.services.common import window
from conversations.services.common.handling import handled_by
from conversations.services.common.schemas import OneOf
from conversations.whatsapp.errors import CAUSES

Json = Mapping[str, Any]
Id = Annotated[str, WithJsonSchema({"type": "string", "format": "uuid"})]
Timestamp = Annotated[str, WithJsonSchema({"type": "string", "format": "date-time"})]
DeliveryStatus = Annotated[str, OneOf(Status.values)]


def about(description: str) -> Any:
    """Annotates a field of an answer with its description."""
    return Field(description=description)


class Page(TypedDict):
    next_cursor: str | None


class WindowJson(TypedDict):
    window_open: bool
    service_window_expires_at: Timestamp | None
    updated_at: Timestamp


def window_json(conversation: Any, now: datetime) -> WindowJson:
    return {
        "window_open": window.is_open(conversation, now),
        "service_window_expires_at": utc_timestamp(window.closes_at(conversation)),
        "updated_at": utc_timestamp(conversation.updated_at),
    }


class ConversationJson(WindowJson):
    id: Id
    customer_phone: Annotated[str | None, about("E.164. Null when Meta withholds it.")]
    customer_name: str | None
    whatsapp_account_id: Id
    status: Annotated[str, OneOf(["open", "resolved"])]
    handled_by: Annotated[str, OneOf(["ai", "human"])] | None
    awaiting_reply: bool
    scheduled_reply_at: Annotated[Timestamp | None, about("When the next scheduled reply is due.")]


def conversation_json(conversation: Any, now: datetime) -> ConversationJson:
    return {
        "id": str(conversation.id),
        "customer_phone": conversation.customer_phone,
        "customer_name": conversation.customer_name or None,
        "whatsapp_account_id": str(conversation.account_id),
        **window_json(conversation, now),
        "status": "resolved" if conversation.resolved_at else "open",
        "handled_by": handled_by(conversation, now),
        "awaiting_reply": conversation.awaiting_since is not None,
        "scheduled_reply_at": utc_timestamp(conversation.scheduled_reply_at),
    }


class SendErrorJson(TypedDict):
    code: str
    message: str
    meta_code: NotRequired[int]
    detail: NotRequired[str]


def error_json(source: Any) -> SendErrorJson | None:
    """`source` is a notification, an attempt, or a row with their error columns."""
    if not source.error_code:
        return None
    error: SendErrorJson = {"code": source.error_code, "message": str(CAUSES[source.error_code].message)}
    if source.error_meta_code is not None:
        error["meta_code"] = source.error_meta_code
    if source.error_detail:
        error["detail"] = source.error_detail
    return error


class MessageJson(TypedDict):
    id: Id
    direction: Annotated[str, OneOf(["inbound", "outbound"])]
    message_type: str
    payload: Annotated[dict[str, Any], about("Text is in `body`. A file has a `download_path`.")]
    occurred_at: Timestamp
    reply_to_message_id: NotRequired[Id]
    status: NotRequired[DeliveryStatus]
    author: NotRequired[str]
    error: NotRequired[SendErrorJson]
    fallback_used: NotRequired[bool]


def message_json(message: Any, conversation_id: UUID, quoted_id: UUID | None = None) -> MessageJson:
    """An outbound message must also carry its notification's status, fallback_used and error columns."""
    shown: MessageJson = {
        "id": str(message.id),
        "direction": message.direction,
        "message_type": message.message_type,
        "payload": message.payload,
        "occurred_at": utc_timestamp(message.occurred_at),
    }
    if message.media_id:
        path = f"/api/v1/whatsapp-conversations/{conversation_id}/messages/{message.id}/media"
        shown["payload"] = {**message.payload, "download_path": path}
    if quoted_id:
        shown["reply_to_message_id"] = str(quoted_id)
    if message.direction == "outbound":
        shown["status"] = message.status or "sent"  # What the Business app sent has no notification.
        shown["author"] = message.author
        if error := error_json(message):
            shown["error"] = error
        if message.fallback_used:
            shown["fallback_used"] = True
    return shown


class NotificationJson(TypedDict):
    id: Id
    notification_id: Id
    conversation_id: Id
    whatsapp_account_id: Id
    to: str | None
    kind: Annotated[str, OneOf(Kind.values)]
    message_type: str
    status: DeliveryStatus
    error: SendErrorJson | None
    fallback_used: bool
    attempt_count: int
    created_at: Timestamp
    due_at: Timestamp | None
    expires_at: Timestamp


def notification_json(notification: Notification) -> NotificationJson:
    """Its conversation and customer should be loaded already."""
    return {
        "id": str(notification.pk),
        "notification_id": str(notification.pk),
        "conversation_id": str(notification.conversation_id),
        "whatsapp_account_id": str(notification.account_id),
        "to": notification.conversation.customer_phone,
        "kind": str(notification.kind),
        "message_type": notification.content["type"],
        "status": str(notification.status),
        "error": error_json(notification),
        "fallback_used": notification.fallback_used,
        "attempt_count": notification.attempt_count,
        "created_at": utc_timestamp(notification.created_at),
        "due_at": utc_timestamp(notification.due_at),
        "expires_at": utc_timestamp(notification.expires_at),
    }


class AccountJson(TypedDict):
    id: Id
    phone_number_id: str
    waba_id: str
    display_phone_number: str
    verified_name: str
    status: Annotated[str, OneOf(["active", "paused"])]
    paused_at: Timestamp | None
    error: SendErrorJson | None
    quality_rating: str
    throughput: int
    daily_limit: int | None
    notice: str
    last_webhook_at: Timestamp | None
    templates_synced_at: Timestamp | None


def account_json(account: WhatsAppAccount) -> AccountJson:
    cause = CAUSES.get(account.pause_reason)
    return {
        "id": str(account.id),
        "phone_number_id": account.phone_number_id,
        "waba_id": account.waba_id,
        "display_phone_number": account.display_phone_number,
        "verified_name": account.verified_name,
        "status": "paused" if account.paused_at else "active",
        "paused_at": utc_timestamp(account.paused_at),
        "error": {"code": cause.code, "message": str(cause.message)} if cause else None,
        "quality_rating": account.quality_rating,
        "throughput": account.throughput,
        "daily_limit": account.daily_limit,
        "notice": account.notice,
        "last_webhook_at": utc_timestamp(account.last_webhook_at),
        "templates_synced_at": utc_timestamp(account.templates_synced_at),
    }

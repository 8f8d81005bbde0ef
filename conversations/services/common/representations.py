"""The JSON of each thing, the same in MCP, the API and events.

Conversations and messages are read by attribute, so a model and a row of a busy query both serve.
"""

from datetime import datetime
from typing import Any
from uuid import UUID

from conversations.clock import on_wire
from conversations.models import (
    Attempt,
    EventDelivery,
    EventEndpoint,
    MediaFile,
    Notification,
    Template,
    WhatsAppAccount,
)
from conversations.services.common import window
from conversations.services.common.handling import handled_by
from conversations.whatsapp.errors import CAUSES
from conversations.whatsapp.media_types import kind_of
from conversations.whatsapp.templates import Layout

Json = dict[str, Any]


def window_json(conversation: Any, now: datetime) -> Json:
    return {
        "window_open": window.is_open(conversation, now),
        "service_window_expires_at": on_wire(window.closes_at(conversation)),
        "updated_at": on_wire(conversation.updated_at),
    }


def conversation_json(conversation: Any, now: datetime) -> Json:
    return {
        "id": str(conversation.id),
        "customer_phone": conversation.customer_phone,
        "customer_name": conversation.customer_name or None,
        "whatsapp_account_id": str(conversation.account_id),
        **window_json(conversation, now),
        "status": "resolved" if conversation.resolved_at else "open",
        "handled_by": handled_by(conversation, now),
        "awaiting_reply": conversation.awaiting_since is not None,
        "scheduled_reply_at": on_wire(conversation.scheduled_reply_at),
    }


def message_json(message: Any, conversation_id: UUID, quoted_id: UUID | None = None) -> Json:
    """An outbound message also has its notification's status, fallback_used and error fields."""
    shape = {
        "id": str(message.id),
        "direction": message.direction,
        "message_type": message.message_type,
        "payload": message.payload,
        "occurred_at": on_wire(message.occurred_at),
    }
    if message.media_id:
        path = f"/api/v1/whatsapp-conversations/{conversation_id}/messages/{message.id}/media"
        shape["payload"] = {**message.payload, "download_path": path}
    if quoted_id:
        shape["reply_to_message_id"] = str(quoted_id)
    if message.direction == "outbound":
        shape["status"] = message.status or "sent"  # What the Business app sent has no notification.
        shape["author"] = message.author
        if message.error_code:
            shape["error"] = error_json(message)
        if message.fallback_used:
            shape["fallback_used"] = True
    return shape


def error_json(source: Any) -> Json | None:
    if not source.error_code:
        return None
    error: Json = {"code": source.error_code, "message": str(CAUSES[source.error_code].words)}
    if source.error_meta_code is not None:
        error["meta_code"] = source.error_meta_code
    if source.error_detail:
        error["detail"] = source.error_detail
    return error


def notification_json(notification: Notification) -> Json:
    """Needs its conversation and customer loaded."""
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
        "created_at": on_wire(notification.created_at),
        "due_at": on_wire(notification.due_at),
        "expires_at": on_wire(notification.expires_at),
    }


def attempt_json(attempt: Attempt) -> Json:
    return {
        "id": str(attempt.id),
        "status": attempt.status,
        "started_at": on_wire(attempt.started_at),
        "wamid": attempt.wamid,
        "error": error_json(attempt),
    }


def template_json(template: Template) -> Json:
    layout = Layout(template.components, template.category)
    shape = {
        "id": str(template.id),
        "name": template.name,
        "language": template.language,
        "status": template.status,
        "category": template.category,
        "waba_id": template.waba_id,
        "text": "\n".join(filter(None, [layout.header, layout.body, layout.footer])),
        "parameters": [{"name": p.name, "component": p.component, "type": p.type} for p in layout.parameters],
        "sendable": template.status == Template.APPROVED and not layout.unsupported,
    }
    return {**shape, "unsupported": layout.unsupported} if layout.unsupported else shape


def account_json(account: WhatsAppAccount) -> Json:
    cause = CAUSES.get(account.pause_reason)
    return {
        "id": str(account.id),
        "phone_number_id": account.phone_number_id,
        "waba_id": account.waba_id,
        "display_phone_number": account.display_phone_number,
        "verified_name": account.verified_name,
        "status": "paused" if account.paused_at else "active",
        "paused_at": on_wire(account.paused_at),
        "error": {"code": cause.code, "message": str(cause.words)} if cause else None,
        "quality_rating": account.quality_rating,
        "throughput": account.throughput,
        "daily_limit": account.daily_limit,
        "notice": account.notice,
        "last_webhook_at": on_wire(account.last_webhook_at),
        "templates_synced_at": on_wire(account.templates_synced_at),
    }


def upload_json(media: MediaFile) -> Json:
    return {
        "media_id": media.media_id,
        "message_type": kind_of(media.mime_type),
        "mime_type": media.mime_type,
        "filename": media.filename,
        "size": media.size,
    }


def event_json(event: Any) -> Json:
    return {
        "id": str(event.id),
        "type": event.type,
        "timestamp": on_wire(event.created_at),
        "data": event.data,
    }


def endpoint_json(endpoint: EventEndpoint) -> Json:
    return {
        "id": str(endpoint.id),
        "url": endpoint.url,
        "description": endpoint.description,
        "types": endpoint.types,
        "created_at": on_wire(endpoint.created_at),
        "failing_since": on_wire(endpoint.failing_since),
        "last_error": endpoint.last_error or None,
    }


def delivery_json(delivery: EventDelivery) -> Json:
    return {
        "event_id": str(delivery.event_id),
        "type": delivery.event.type,
        "status": delivery.status,
        "attempt_count": delivery.attempt_count,
        "last_attempt_at": on_wire(delivery.last_attempt_at),
        "next_attempt_at": on_wire(delivery.due_at),
        "last_error": delivery.last_error or None,
    }

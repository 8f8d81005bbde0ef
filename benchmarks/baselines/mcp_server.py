"""The usual way to serve MCP: the official SDK's MCPServer on uvicorn, with plain ORM queries."""

import hashlib
from datetime import timedelta
from typing import Any

from django.db import close_old_connections, transaction
from django.db.models import F
from django.utils import timezone
from mcp.server.mcpserver import Context, MCPServer
from starlette.responses import PlainTextResponse

from benchmarks.baselines.send_task import send
from conversations.models import ApiKey, Conversation, Message, Notification
from conversations.services.common import representations, window

server = MCPServer("baseline", log_level="WARNING")


def conversations_of(context: Context) -> Any:
    close_old_connections()
    secret = (context.headers or {})["authorization"].removeprefix("Bearer ")
    key = ApiKey.objects.get(digest=hashlib.sha256(secret.encode()).hexdigest(), revoked_at=None)
    return Conversation.objects.filter(tenant_id=key.tenant_id)


def as_rows(conversations: Any) -> Any:
    customer = {"customer_phone": F("customer__phone"), "customer_name": F("customer__name")}
    own = ("id", "account_id", "updated_at", "recency", "last_customer_at", "awaiting_since", "with_ai")
    state = ("human_until", "resolved_at", "scheduled_reply_at")
    return conversations.annotate(**customer).values_list(*own, *state, *customer, named=True)


@server.tool()
def list_conversations(context: Context, limit: int = 25) -> dict[str, Any]:
    now = timezone.now()
    found = list(as_rows(conversations_of(context)).order_by("-recency", "-id")[: limit + 1])
    page = [representations.conversation_json(conversation, now) for conversation in found[:limit]]
    return {
        "conversations": page,
        "next_cursor": str(found[limit - 1].recency) if len(found) > limit else None,
    }


@server.tool()
def get_conversation(context: Context, id: str) -> dict[str, Any]:
    return representations.conversation_json(as_rows(conversations_of(context)).get(id=id), timezone.now())


@server.tool()
def get_conversation_messages(context: Context, id: str, limit: int = 100) -> dict[str, Any]:
    conversation = conversations_of(context).get(id=id)
    delivery = {name: F(f"notification__{name}") for name in ("status", "error_code", "fallback_used")}
    messages = conversation.messages.filter(in_history=True).annotate(**delivery)
    page = [
        representations.message_json(m, conversation.id)
        for m in messages.order_by("-occurred_at", "-position")[:limit]
    ]
    return {"messages": page, **representations.window_json(conversation, timezone.now())}


@server.tool()
def reply_to_conversation(context: Context, id: str, text: str) -> dict[str, Any]:
    conversations, now = conversations_of(context), timezone.now()
    with transaction.atomic():
        conversation = conversations.select_for_update().get(id=id)
        if not window.is_open(conversation, now):
            raise ValueError("The window is closed.")
        position = int(now.timestamp() * 1e6)
        shared = {
            "tenant_id": conversation.tenant_id,
            "account_id": conversation.account_id,
            "position": position,
        }
        message = Message.objects.create(
            **shared,
            conversation=conversation,
            direction="outbound",
            message_type="text",
            payload={"body": text},
            search_text=text.lower(),
            occurred_at=now,
        )
        Notification.objects.create(
            **shared,
            conversation=conversation,
            message=message,
            kind="reply",
            status="pending",
            queued=True,
            content={"type": "text", "text": {"body": text}},
            expires_at=now + timedelta(days=1),
        )
        conversation.updated_at, conversation.recency, conversation.awaiting_since = now, position, None
        conversation.save(update_fields=["updated_at", "recency", "awaiting_since"])
    send.delay(str(message.id))
    return {"notification_id": str(message.id), "status": "pending"}


@server.custom_route("/healthz", methods=["GET"])
async def healthz(request: Any) -> PlainTextResponse:
    return PlainTextResponse("ok")


app = server.streamable_http_app(stateless_http=True, json_response=True)

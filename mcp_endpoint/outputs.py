"""The schemas of the tools' answers. Clients check answers against them, so they allow further fields."""

from typing import Any

Schema = dict[str, Any]

_TEXT, _FLAG = {"type": "string"}, {"type": "boolean"}
_TEXT_OR_NULL = {"anyOf": [_TEXT, {"type": "null"}]}


def _object(always: Schema, **sometimes: Schema) -> Schema:
    return {"type": "object", "properties": always | sometimes, "required": list(always)}


def _list(items: Schema) -> Schema:
    return {"type": "array", "items": items}


def _result(always: Schema, **sometimes: Schema) -> Schema:
    return _object(always, **sometimes, ignored_arguments=_list(_TEXT))


_WINDOW: Schema = {"window_open": _FLAG, "service_window_expires_at": _TEXT_OR_NULL, "updated_at": _TEXT}
_CONVERSATION: Schema = {
    "id": _TEXT,
    "customer_phone": _TEXT_OR_NULL,
    "customer_name": _TEXT_OR_NULL,
    "whatsapp_account_id": _TEXT,
    **_WINDOW,
    "status": _TEXT,
    "handled_by": _TEXT_OR_NULL,
    "awaiting_reply": _FLAG,
    "scheduled_reply_at": _TEXT_OR_NULL,
}
_PARAMETER = _object({"name": _TEXT, "component": _TEXT, "type": _TEXT})
_TEMPLATE = _object(
    {"id": _TEXT, "name": _TEXT, "language": _TEXT, "text": _TEXT, "parameters": _list(_PARAMETER)}
)
_MESSAGE = _object(
    {
        "id": _TEXT,
        "direction": {"type": "string", "enum": ["inbound", "outbound"]},
        "message_type": _TEXT,
        "payload": {"type": "object"},
        "occurred_at": _TEXT,
    },
    status=_TEXT,
    author=_TEXT,
    error=_object({"code": _TEXT, "message": _TEXT}),
    fallback_used=_FLAG,
    reply_to_message_id=_TEXT,
)

OUTPUTS = {
    "list_conversations": _result(
        {"conversations": _list(_object(_CONVERSATION)), "next_cursor": _TEXT_OR_NULL},
        narrowed_to_caller=_FLAG,
        note=_TEXT,
    ),
    "get_conversation": _result(_CONVERSATION, fallback_templates=_list(_TEMPLATE)),
    "get_conversation_messages": _result(
        {"messages": _list(_MESSAGE), **_WINDOW, "next_cursor": _TEXT_OR_NULL}, last_message_id=_TEXT
    ),
    "reply_to_conversation": _result(
        {"status": _TEXT},
        notification_id=_TEXT,
        fallback_used=_FLAG,
        body=_TEXT,
        held_notification_id=_TEXT,
        handed_off=_FLAG,
        duplicate=_FLAG,
    ),
}

"""What the history shows for each type of message that Meta posts. Its text is always in `body`."""

from typing import Any

from conversations.text import load_json

MEDIA_TYPES = ("image", "video", "audio", "document", "sticker")
UNREADABLE = "WhatsApp did not pass on this message. Ask the customer to send it again, as text or a file."


def read_payload(kind: str, message: dict[str, Any]) -> dict[str, Any]:
    """Never fails: content of an unknown type or shape is kept as it came, under a placeholder."""
    content = message.get(kind)
    try:
        payload = _read_known(kind, content)
    except (AttributeError, KeyError, TypeError, ValueError):
        payload = {"body": UNREADABLE, "unreadable": True}
        payload |= _present({"content": content, "errors": message.get("errors")})
    context = message.get("context")
    if isinstance(context, dict):
        if context.get("forwarded") or context.get("frequently_forwarded"):
            payload["forwarded"] = True
        payload |= _picked(context, "referred_product")
    return payload | _picked(message, "referral")


def _read_known(kind: str, content: Any) -> dict[str, Any]:
    match kind:
        case "text":
            return {"body": _text(content["body"])}
        case "image" | "video" | "audio" | "document" | "sticker":
            texts = {
                key: _text(content.get(key) or "") or None for key in ("mime_type", "caption", "filename")
            }
            extras = _present({"body": texts["caption"]}) | _picked(content, "voice", "animated")
            return {"media_id": _text(content["id"]), **texts, **extras}
        case "location":
            place = {key: _text(content.get(key) or "") or None for key in ("name", "address")}
            coordinates = {key: float(content[key]) for key in ("latitude", "longitude")}
            return coordinates | place | _picked(content, "url")
        case "button":
            return {"body": _text(content["text"]), **_picked(content, "payload")}
        case "interactive":
            return _read_interactive(content["type"], content[content["type"]])
        case "reaction":
            emoji = _text(content.get("emoji") or "")
            return {"body": emoji, "emoji": emoji}
        case "contacts":
            return {"body": "\n".join(map(_describe_card, content)), "contacts": content}
        case "order":
            lines = [
                f"{line['quantity']} × {line['product_retailer_id']}" for line in content["product_items"]
            ]
            body = "\n".join(filter(None, [content.get("text"), *lines]))
            return {"body": body, **_picked(content, "catalog_id", "product_items")}
        case "system":
            return {"body": _text(content.get("body") or ""), **_picked(content, "type")}
        case "call":
            return {"body": "The customer called on WhatsApp."}
    raise KeyError(kind)


def _read_interactive(kind: str, answer: dict[str, Any]) -> dict[str, Any]:
    body = answer.get("title") or answer.get("body") or answer.get("response") or kind
    payload = {**answer, "type": kind, "body": _text(body)}
    if kind == "nfm_reply":
        payload["response"] = load_json(payload.pop("response_json"))
    return payload


def _describe_card(card: dict[str, Any]) -> str:
    phones = [phone.get("phone") or phone.get("wa_id") for phone in card.get("phones") or []]
    return " ".join(filter(None, [(card.get("name") or {}).get("formatted_name"), *phones]))


def _text(value: Any) -> str:
    if not isinstance(value, str | int):
        raise TypeError
    return str(value)


def _picked(source: dict[str, Any], *keys: str) -> dict[str, Any]:
    return _present({key: source.get(key) for key in keys})


def _present(values: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}

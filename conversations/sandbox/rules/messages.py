"""What Meta checks in a free-form message."""

from conversations.sandbox.errors import GraphError
from conversations.sandbox.rules.fields import child, children, choice, require, text, unique
from conversations.sandbox.rules.media import KINDS, MediaCheck
from conversations.sandbox.state import Json

TYPES = ("text", "template", *KINDS, "location", "contacts", "reaction", "interactive")


def check_envelope(body: Json) -> str:
    """Check what every send has in common, and return its type."""
    kind = choice(body, "type", TYPES, "text")
    choice(body, "recipient_type", ("individual",), "individual")
    text(body, "biz_opaque_callback_data", 512, optional=True)
    require("category" not in body, "This account is not eligible for Direct Send.")
    if body.get("context") is not None:
        require(kind != "reaction", "A reaction cannot have a context.")
        text(child(body, "context"), "message_id")
    return kind


def check_content(kind: str, body: Json, check_media: MediaCheck) -> None:
    if kind == "contacts":
        for card in children(body, "contacts", 1, 257):
            text(child(card, "name"), "formatted_name")
        return
    content = child(body, kind)
    if kind == "text":
        text(content, "body", 4096)
    elif kind == "location":
        check_location(content)
    elif kind == "reaction":
        text(content, "message_id")
        text(content, "emoji", 16, optional=True)
    elif kind == "interactive":
        _check_interactive(content, check_media)
    else:
        if kind in ("audio", "sticker"):
            require("caption" not in content, f'Unexpected key "caption" on param "{kind}".')
        if kind != "document":
            require("filename" not in content, f'Unexpected key "filename" on param "{kind}".')
        text(content, "caption", 1024, optional=True)
        text(content, "filename", optional=True)
        check_media(kind, content)


def check_location(content: Json) -> None:
    for key, bound in (("latitude", 90), ("longitude", 180)):
        try:
            degrees = float(content[key])
        except (KeyError, TypeError, ValueError):
            raise GraphError(100, f"The parameter {key} is required and must be a number.") from None
        require(abs(degrees) <= bound, f"Param {key} must be from -{bound} to {bound}.")
    text(content, "name", optional=True)
    text(content, "address", optional=True)


def _check_interactive(content: Json, check_media: MediaCheck) -> None:
    kind = choice(content, "type", ("button", "list", "cta_url", "request_contact_info"))
    text(child(content, "body"), "text", 4096 if kind == "list" else 1024)
    if "footer" in content:
        text(child(content, "footer"), "text", 60)
    if "header" in content:
        header = child(content, "header")
        form = choice(header, "type", ("text",) if kind == "list" else ("text", "image", "video", "document"))
        if form == "text":
            text(header, "text", 60)
        else:
            check_media(form, child(header, form))
    action = child(content, "action")
    if kind == "button":
        replies = [child(button, "reply") for button in children(action, "buttons", 1, 3)]
        unique([text(reply, "id", 256) for reply in replies], "button id")
        unique([text(reply, "title", 20) for reply in replies], "button title")
    elif kind == "list":
        _check_list(action)
    else:
        choice(action, "name", (kind,))
    if kind == "cta_url":
        parameters = child(action, "parameters")
        text(parameters, "display_text", 20)
        require(text(parameters, "url").startswith(("http://", "https://")), "Param url is not a valid URI.")


def _check_list(action: Json) -> None:
    text(action, "button", 20)
    sections = children(action, "sections", 1, 10)
    rows = []
    for section in sections:
        text(section, "title", 24, optional=len(sections) == 1)
        rows += children(section, "rows", 1, 10)
    require(len(rows) <= 10, "Total row count exceeds the maximum of 10.", 131009)
    unique([text(row, "id", 200) for row in rows], "row id")
    for row in rows:
        text(row, "title", 24)
        text(row, "description", 72, optional=True)

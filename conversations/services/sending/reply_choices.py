"""Builds a text with buttons or a list for the customer to choose from."""

from dataclasses import asdict
from typing import Any

from django.utils.translation import gettext as _

from conversations.services.common.refusals import Invalid, missing, too_long
from conversations.services.sending.reply_fields import Button, ContentFields, ListRow
from conversations.whatsapp.content import Content

MAX_TEXT_WITH_BUTTONS = 1024

Parts = tuple[dict[str, Any], dict[str, Any]]  # What Meta gets, and what the history shows


def with_choices(text: str, fields: ContentFields) -> Content:
    if fields.buttons and fields.list_rows:
        raise Invalid("buttons", _("Give buttons or list_rows, not both."))
    if fields.buttons and len(text) > MAX_TEXT_WITH_BUTTONS:
        raise too_long("text", text, MAX_TEXT_WITH_BUTTONS)
    interactive, shown = (
        _buttons(fields.buttons) if fields.buttons else _list(fields.list_rows, fields.list_button)
    )
    interactive["body"] = {"text": text}
    if header := fields.header:
        interactive["header"], shown["header"] = {"type": "text", "text": header}, header
    if footer := fields.footer:
        interactive["footer"], shown["footer"] = {"text": footer}, footer
    payload = {"type": interactive["type"], "body": text, **shown}
    return Content({"type": "interactive", "interactive": interactive}, payload)


def _buttons(buttons: list[Button]) -> Parts:
    _require_distinct("buttons", buttons, "id")
    _require_distinct("buttons", buttons, "title")
    action = {"buttons": [{"type": "reply", "reply": asdict(button)} for button in buttons]}
    # The history shows them as it shows a template's buttons.
    shown = [{"type": "QUICK_REPLY", "id": button.id, "text": button.title} for button in buttons]
    return {"type": "button", "action": action}, {"buttons": shown}


def _list(list_rows: list[ListRow], label: str | None) -> Parts:
    _require_distinct("list_rows", list_rows, "id")
    if label is None:
        raise missing("list_button")
    rows = [{name: value for name, value in asdict(row).items() if value} for row in list_rows]
    grouped: dict[str, list[dict[str, str]]] = {}
    for row in map(dict, rows):
        grouped.setdefault(row.pop("section", ""), []).append(row)
    if len(grouped) > 1 and "" in grouped:
        raise Invalid("list_rows", _("Give every row a section, or none."))
    sections = [
        {"title": title, "rows": part} if title else {"rows": part} for title, part in grouped.items()
    ]
    action = {"button": label, "sections": sections}
    return {"type": "list", "action": action}, {"list_button": label, "list_rows": rows}


def _require_distinct(name: str, choices: list[Button] | list[ListRow], key: str) -> None:
    if len({getattr(choice, key) for choice in choices}) < len(choices):
        raise Invalid(name, _("Two of %(name)s have the same %(key)s.") % {"name": name, "key": key})

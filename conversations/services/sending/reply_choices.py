"""A text with buttons or a list for the customer to choose from, held to Meta's limits."""

from typing import Any

from django.utils.translation import gettext as _

from conversations.services.common.arguments import Arguments, missing
from conversations.services.common.refusals import Invalid, too_long
from conversations.whatsapp.content import Content

MAX_BUTTONS = 3
MAX_ROWS = 10
MAX_TEXT_WITH_BUTTONS = 1024
MAX_LINE = 60
MAX_LABEL = 20
BUTTON_LIMITS = {"id": 256, "title": MAX_LABEL}
ROW_LIMITS = {"id": 200, "title": 24, "description": 72, "section": 24}

Choice = dict[str, str]


def has_choices(arguments: Arguments) -> bool:
    return bool(arguments.raw("buttons") or arguments.raw("list_rows"))


def with_choices(text: str, arguments: Arguments) -> Content:
    if arguments.raw("buttons") and arguments.raw("list_rows"):
        raise Invalid("buttons", _("Give buttons or list_rows, not both."))
    if arguments.raw("buttons"):
        if len(text) > MAX_TEXT_WITH_BUTTONS:
            raise too_long("text", text, MAX_TEXT_WITH_BUTTONS)
        interactive, shown = _buttons(arguments)
    else:
        interactive, shown = _list(arguments)
    interactive["body"] = {"text": text}
    if header := arguments.text("header", MAX_LINE):
        interactive["header"], shown["header"] = {"type": "text", "text": header}, header
    if footer := arguments.text("footer", MAX_LINE):
        interactive["footer"], shown["footer"] = {"text": footer}, footer
    payload = {"type": interactive["type"], "body": text, **shown}
    return Content({"type": "interactive", "interactive": interactive}, payload)


def _buttons(arguments: Arguments) -> tuple[dict[str, Any], dict[str, Any]]:
    buttons = _choices(arguments, "buttons", MAX_BUTTONS, BUTTON_LIMITS)
    _require_distinct("buttons", buttons, "title")
    action = {"buttons": [{"type": "reply", "reply": button} for button in buttons]}
    # The history shows them as it shows a template's.
    shown = [{"type": "QUICK_REPLY", "id": button["id"], "text": button["title"]} for button in buttons]
    return {"type": "button", "action": action}, {"buttons": shown}


def _list(arguments: Arguments) -> tuple[dict[str, Any], dict[str, Any]]:
    rows = _choices(arguments, "list_rows", MAX_ROWS, ROW_LIMITS)
    if not (label := arguments.text("list_button", MAX_LABEL)):
        raise missing("list_button")
    grouped: dict[str, list[Choice]] = {}
    for row in rows:
        grouped.setdefault(row.get("section", ""), []).append(
            {k: v for k, v in row.items() if k != "section"}
        )
    if len(grouped) > 1 and "" in grouped:
        raise Invalid("list_rows", _("Give every row a section, or none."))
    sections = [
        {"title": title, "rows": part} if title else {"rows": part} for title, part in grouped.items()
    ]
    action = {"button": label, "sections": sections}
    return {"type": "list", "action": action}, {"list_button": label, "list_rows": rows}


def _choices(arguments: Arguments, name: str, most: int, limits: dict[str, int]) -> list[Choice]:
    """Each is a title, or an object with one. Its id is its title unless it is given."""
    given = arguments.raw(name)
    if not isinstance(given, list) or len(given) > most:
        raise Invalid(name, _("%(name)s must be a list of 1 to %(most)d.") % {"name": name, "most": most})
    choices = []
    for index, item in enumerate(given):
        place, fields = f"{name}[{index}].", item if isinstance(item, dict) else {"title": item}
        named = Arguments({place + key: fields.get(key) for key in limits})
        choice = {key: text for key, limit in limits.items() if (text := named.text(place + key, limit))}
        if "title" not in choice:
            raise missing(place + "title")
        choices.append({"id": choice["title"], **choice})
    _require_distinct(name, choices, "id")
    return choices


def _require_distinct(name: str, choices: list[Choice], key: str) -> None:
    if len({choice[key] for choice in choices}) < len(choices):
        raise Invalid(name, _("Two of %(name)s have the same %(key)s.") % {"name": name, "key": key})

"""What the inbox's scripts get back from an action. static/panel/inbox/actions.js carries it out."""

from typing import Any

from django.http import JsonResponse
from django.template.loader import render_to_string

from conversations.panel.access import PanelRequest
from conversations.services.common.arguments import Arguments, missing


def done(**detail: Any) -> JsonResponse:
    """It may give a `toast` to show, a request to `undo` it, and a conversation to `open`."""
    return JsonResponse(detail)


def dialog(request: PanelRequest, template: str, context: dict[str, Any], **detail: Any) -> JsonResponse:
    """Nothing was done yet: the page shows this form, or draws it again if it is open."""
    return done(dialog=render_to_string(f"panel/dialogs/{template}.html", context, request), **detail)


def read_position(arguments: Arguments, name: str = "seen") -> int:
    if (position := arguments.number(name, 0, 2**53)) is None:
        raise missing(name)
    return int(position)

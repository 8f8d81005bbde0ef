"""What the inbox's scripts get back from an action. static/panel/inbox/actions.js carries it out."""

from collections.abc import Mapping
from typing import Annotated, Any

from django.http import JsonResponse
from django.template.loader import render_to_string

from conversations.panel.access import PanelRequest
from conversations.services.common.inputs import (
    Between,
    read,
)

Position = Annotated[int, Between(0, 2**53)]


def done(**detail: Any) -> JsonResponse:
    """It may give a `toast` to show, a request to `undo` it, and a conversation to `open`."""
    return JsonResponse(detail)


def dialog(request: PanelRequest, template: str, context: dict[str, Any], **detail: Any) -> JsonResponse:
    """Nothing was done yet: the page shows this form, or draws it again if it is open."""
    return done(dialog=render_to_string(f"panel/dialogs/{template}.html", context, request), **detail)


def read_position(posted: Mapping[str, Any], name: str = "seen") -> int:
    return read(posted, name, Position)

"""Assigning, resolving or reopening many conversations at once.

The confirmation lists each one with the position that the list had drawn. Only those are acted on, and
one that has changed since is left alone.
"""

from collections.abc import Callable
from typing import Annotated
from uuid import UUID

from django.http import HttpResponse
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST

from conversations.models import Conversation
from conversations.panel.access import PanelRequest, panel_view
from conversations.panel.answers import dialog, done, read_position
from conversations.services.common.inputs import (
    UserId,
    read,
)
from conversations.services.common.refusals import Invalid, Refusal
from conversations.services.common.schemas import OneOf
from conversations.services.inbox import actions, colleagues
from conversations.services.inbox.filters import Inbox, Selection

MAX_AT_ONCE = 500

_Action = Annotated[str, OneOf(["assign", "resolve"])]
Chosen = dict[UUID, int]  # The position that was drawn of each conversation


@require_POST
@panel_view()
def confirm(request: PanelRequest) -> HttpResponse:
    given, chosen = request.POST, _read_chosen(request)
    if read(given, "everything", bool | None):
        # Rows beyond those on the screen count only if nothing has happened in them since the tick.
        drawn_at = read_position(given, "drawn_at")
        listed = Inbox(request.tenant, request.user, Selection.parse(given)).ids(MAX_AT_ONCE + 1)
        _within_limit(dict.fromkeys(listed, drawn_at))
        unchanged = Conversation.objects.filter(id__in=listed, last_position__lte=drawn_at)
        chosen = _within_limit(dict(unchanged.values_list("id", "last_position")) | chosen)
    context = {
        "action": read(given, "action", _Action | None) or "assign",
        "owner": colleagues.find_colleague(request.actor, read(given, "to", UserId | None)),
        "chosen": _as_fields(chosen),
    }
    return dialog(request, "bulk", context)


@require_POST
@panel_view()
def assign(request: PanelRequest) -> HttpResponse:
    owner_id = read(request.POST, "to", UserId | None)
    colleagues.find_colleague(request.actor, owner_id)
    changed, left = _apply(request, lambda id_, seen: actions.assign(request.actor, id_, owner_id, seen=seen))
    count = len(changed)
    return done(
        toast=ngettext("%d conversation reassigned.", "%d conversations reassigned.", count) % count + left
    )


@require_POST
@panel_view()
def resolve(request: PanelRequest) -> HttpResponse:
    changed, left = _apply(request, lambda id_, seen: actions.resolve(request.actor, id_, seen=seen))
    count, undo_url = len(changed), reverse("panel:bulk_reopen", args=[request.tenant.slug])
    return done(
        toast=ngettext("%d conversation resolved.", "%d conversations resolved.", count) % count + left,
        undo={"url": undo_url, "fields": _as_fields(changed)} if changed else None,
    )


@require_POST
@panel_view()
def reopen(request: PanelRequest) -> HttpResponse:
    changed, left = _apply(request, lambda id_, seen: actions.reopen(request.actor, id_, seen=seen))
    count = len(changed)
    return done(
        toast=ngettext("%d conversation reopened.", "%d conversations reopened.", count) % count + left
    )


def _apply(request: PanelRequest, act: Callable[[UUID, int], Conversation]) -> tuple[Chosen, str]:
    """Returns those that it changed, and a sentence about any that were refused.

    A repeat of the request counts the same ones, so it still offers Undo when the first answer was lost.
    """
    changed, left = {}, 0
    for conversation_id, seen in _read_chosen(request).items():
        try:
            conversation = act(conversation_id, seen)
        except Refusal:
            left += 1
        else:
            if conversation.last_position > seen:
                changed[conversation.id] = conversation.last_position
    words = ngettext(
        "%d had changed, and was left as it is.", "%d had changed, and were left as they are.", left
    )
    return changed, f" {words % left}" if left else ""


def _read_chosen(request: PanelRequest) -> Chosen:
    pairs = [
        dict(zip(("id", "seen"), item.split(":"), strict=False)) for item in request.POST.getlist("chosen")
    ]
    return _within_limit({read(pair, "id", UUID): read_position(pair) for pair in pairs})


def _as_fields(chosen: Chosen) -> list[tuple[str, str]]:
    return [("chosen", f"{conversation_id}:{seen}") for conversation_id, seen in chosen.items()]


def _within_limit(chosen: Chosen) -> Chosen:
    if len(chosen) > MAX_AT_ONCE:
        raise Invalid(
            "chosen", _("Choose %d conversations at most. Narrow the list with a filter.") % MAX_AT_ONCE
        )
    return chosen

"""The buttons of a conversation and of its messages. Each calls one service with what the page had drawn."""

from collections.abc import Callable
from typing import Annotated
from uuid import UUID

from annotated_types import MaxLen
from django.http import Http404, HttpResponse, QueryDict
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from conversations.models.conversations import MAX_LABEL
from conversations.panel import composer, wording
from conversations.panel.access import PanelRequest, panel_view
from conversations.panel.answers import done, read_position
from conversations.services.common.actors import Actor
from conversations.services.common.inputs import (
    UserId,
    read,
)
from conversations.services.common.refusals import Refusal
from conversations.services.inbox import actions, labels, notes, read_receipts, typing_indicators
from conversations.services.sending import resending, staff_replies

_LabelName = Annotated[str, MaxLen(MAX_LABEL)]
ON_CONVERSATION: dict[str, Callable[[Actor, UUID, QueryDict], object]] = {
    "take-over": lambda actor, id_, given: actions.take_over(actor, id_, seen=read_position(given)),
    "hand-back": lambda actor, id_, given: actions.hand_back(actor, id_, seen=read_position(given)),
    "assign": lambda actor, id_, given: actions.assign(
        actor, id_, read(given, "to", UserId | None), seen=read_position(given)
    ),
    "opt-out": lambda actor, id_, given: actions.set_opt_out(
        actor,
        id_,
        opted_out=True,
        seen=read_position(given),
        stop_word_id=read(given, "message", UUID | None),
    ),
    "opt-in": lambda actor, id_, given: actions.set_opt_out(
        actor, id_, opted_out=False, seen=read_position(given)
    ),
    "dismiss": lambda actor, id_, given: actions.dismiss(
        actor, id_, read(given, "message", UUID), seen=read_position(given)
    ),
    "read": lambda actor, id_, given: read_receipts.mark_read(actor, id_, seen=read_position(given)),
    "cancel": lambda actor, id_, given: resending.cancel(actor, read(given, "message", UUID)),
    "typing": lambda actor, id_, given: typing_indicators.set_typing(
        actor, id_, typing=bool(read(given, "typing", bool | None))
    ),
    "note": lambda actor, id_, given: notes.add_note(actor, id_, notes.NewNote.parse(given)),
    "label": lambda actor, id_, given: labels.add_label(actor, id_, read(given, "name", _LabelName)),
    "unlabel": lambda actor, id_, given: labels.remove_label(actor, id_, read(given, "label", UUID)),
}


@require_POST
@panel_view()
def on_conversation(request: PanelRequest, conversation_id: UUID, action: str) -> HttpResponse:
    if action not in ON_CONVERSATION:
        raise Http404
    ON_CONVERSATION[action](request.actor, conversation_id, request.POST)
    return done()


@require_POST
@panel_view()
def resolve(request: PanelRequest, conversation_id: UUID) -> HttpResponse:
    resolved = actions.resolve(request.actor, conversation_id, seen=read_position(request.POST))
    url = reverse("panel:reopen", args=[request.tenant.slug, resolved.id])
    return done(
        toast=_("Resolved: %s.") % wording.customer_name(resolved.customer),
        undo={"url": url, "fields": [("seen", resolved.last_position)]},
    )


@require_POST
@panel_view()
def reopen(request: PanelRequest, conversation_id: UUID) -> HttpResponse:
    reopened = actions.reopen(request.actor, conversation_id, seen=read_position(request.POST))
    return done(open=reopened.id)


@require_POST
@panel_view()
def retry(request: PanelRequest, conversation_id: UUID) -> HttpResponse:
    """When the window shuts the message out, the answer is the dialog that offers a template."""
    message_id = read(request.POST, "message", UUID)
    try:
        staff_replies.retry(request.actor, message_id, seen=read_position(request.POST))
    except Refusal as refusal:
        if refusal.code != "window_closed":
            raise
        return composer.offer_template_for_retry(request, message_id, refusal)
    return done()

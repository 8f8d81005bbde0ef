"""The buttons of a conversation, of a message and of the list. Each calls one service."""

from collections.abc import Callable
from contextlib import suppress
from uuid import UUID

from django.http import Http404, HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST
from django_htmx.http import trigger_client_event

from conversations.models import Conversation
from conversations.panel.access import PanelRequest, panel_view
from conversations.services import conversation_actions, notifications, read_receipts, teamwork
from conversations.services.actors import Actor
from conversations.services.arguments import Arguments
from conversations.services.inbox import Inbox, Selection, read_user_id
from conversations.services.refusals import Invalid, NotFound

MAX_AT_ONCE = 500


def _assign(actor: Actor, conversation_id: UUID, arguments: Arguments) -> None:
    conversation_actions.assign(actor, conversation_id, read_user_id(arguments, "to"))


ON_CONVERSATION: dict[str, Callable[[Actor, UUID, Arguments], object]] = {
    "take-over": lambda actor, id_, given: conversation_actions.take_over(actor, id_),
    "hand-back": lambda actor, id_, given: conversation_actions.hand_back(actor, id_),
    "resolve": lambda actor, id_, given: conversation_actions.resolve(actor, id_),
    "opt-out": lambda actor, id_, given: conversation_actions.set_opt_out(actor, id_, opted_out=True),
    "opt-in": lambda actor, id_, given: conversation_actions.set_opt_out(actor, id_, opted_out=False),
    "read": lambda actor, id_, given: read_receipts.mark_read(actor, id_, seen=2**53),
    "typing": lambda actor, id_, given: teamwork.set_typing(actor, id_, typing=given.flag("typing")),
    "assign": _assign,
    "note": teamwork.add_note,
    "label": teamwork.add_label,
    "unlabel": teamwork.remove_label,
}
ON_MESSAGE = {"cancel": notifications.cancel, "resend": notifications.resend}


def done(**detail: str) -> HttpResponse:
    """Has the page draw itself again. It may name a `toast` to show and a conversation to `open`."""
    return trigger_client_event(HttpResponse(status=204), "done", detail)


@require_POST
@panel_view()
def on_conversation(request: PanelRequest, conversation_id: UUID, action: str) -> HttpResponse:
    if action not in ON_CONVERSATION:
        raise Http404
    ON_CONVERSATION[action](request.actor, conversation_id, Arguments(request.POST))
    return done()


@require_POST
@panel_view()
def on_message(request: PanelRequest, message_id: UUID, action: str) -> HttpResponse:
    if action not in ON_MESSAGE:
        raise Http404
    ON_MESSAGE[action](request.actor, message_id)
    return done()


@require_POST
@panel_view()
def on_many(request: PanelRequest) -> HttpResponse:
    arguments = Arguments(request.POST)
    ids = _chosen(request, arguments)
    if arguments.choice("action", ("assign", "resolve")) == "resolve":
        count = 0
        for conversation_id in ids:
            with suppress(NotFound):
                conversation_actions.resolve(request.actor, conversation_id)
                count += 1
        return done(toast=ngettext("%d conversation resolved.", "%d conversations resolved.", count) % count)
    ours = Conversation.objects.filter(tenant=request.tenant, id__in=ids).values_list("id", flat=True)
    for conversation_id in ours:
        _assign(request.actor, conversation_id, arguments)
    count = len(ours)
    return done(toast=ngettext("%d conversation reassigned.", "%d conversations reassigned.", count) % count)


def _chosen(request: PanelRequest, arguments: Arguments) -> list[UUID]:
    if arguments.flag("everything"):
        ids = Inbox(request.tenant, request.user, Selection.read(arguments)).ids(MAX_AT_ONCE + 1)
    else:
        ids = [Arguments({"ids": given}).required_uuid("ids") for given in request.POST.getlist("ids")]
    if len(ids) > MAX_AT_ONCE:
        raise Invalid(
            "ids", _("Choose %d conversations at most. Narrow the list with a filter.") % MAX_AT_ONCE
        )
    return ids

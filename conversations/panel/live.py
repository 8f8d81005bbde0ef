"""The poll that keeps an open inbox up to date."""

from django.http import HttpResponse, JsonResponse
from django.utils.translation import gettext as _

from conversations.panel import idle_polls, wording
from conversations.panel.access import PanelRequest, panel_view
from conversations.services.arguments import Arguments
from conversations.services.shapes import Json
from conversations.services.updates import updates_after


@panel_view()
def poll(request: PanelRequest) -> HttpResponse:
    arguments = Arguments(request.GET)
    if arguments.text("seat", 100) != f"{request.tenant.id}:{request.user.pk}":
        return JsonResponse({"moved": True})  # Another tab changed the tenant or the user.
    after = int(arguments.number("after", 0, 2**53) or 0)
    found = updates_after(request.tenant.id, after)
    if found is None:
        idle_polls.remember(request.META, request.tenant.id, after)
        return HttpResponse(status=204)
    return JsonResponse(
        {
            "sequence": found.sequence,
            "thread": found.touched is None or arguments.uuid("open") in found.touched,
            "alerts": [_alert(data) for data in found.alerts],
        }
    )


def _alert(data: Json) -> Json:
    conversation, message = data["conversation"], data.get("message")
    return {
        "id": conversation["id"],
        "title": conversation["customer_name"] or conversation["customer_phone"] or _("Customer"),
        "body": wording.summary(message["message_type"], message["payload"])
        if message
        else _("The AI asks for a person"),
    }

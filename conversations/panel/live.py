"""The poll that keeps an open inbox up to date."""

from uuid import UUID

from django.http import HttpResponse, JsonResponse

from conversations.panel import idle_polls, wording
from conversations.panel.access import PanelRequest, panel_view
from conversations.panel.answers import Position
from conversations.services.common.inputs import (
    read,
)
from conversations.services.common.representations import Json
from conversations.services.inbox.updates import Alert, updates_after


@panel_view()
def poll(request: PanelRequest) -> HttpResponse:
    after = read(request.GET, "after", Position | None) or 0
    found = updates_after(request.tenant.id, after)
    if found is None:
        idle_polls.remember(request.META, request.tenant.id, after)
        return HttpResponse(status=204)
    return JsonResponse(
        {
            "sequence": found.sequence,
            "thread": found.touched is None or read(request.GET, "open", UUID | None) in found.touched,
            "alerts": [_alert(data) for data in found.alerts],
        }
    )


def _alert(alert: Alert) -> Json:
    cause = alert.cause
    return {
        "id": alert.conversation.id,
        "title": wording.customer_name(alert.conversation.customer),
        "body": wording.reason_label(cause) if isinstance(cause, str) else wording.message_summary(cause),
    }

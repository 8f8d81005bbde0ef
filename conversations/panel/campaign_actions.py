"""What the buttons of a campaign's page do. Each request names the version that its page showed."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from uuid import UUID

from django import forms
from django.contrib import messages
from django.utils.translation import gettext as _

from conversations import clock
from conversations.panel import campaign_columns
from conversations.panel.access import PanelRequest
from conversations.services.campaigns import controls, drafts, resending
from conversations.services.common.inputs import (
    read,
)
from conversations.services.common.refusals import Invalid
from conversations.services.sending.addressing import PhoneText


def _remap(request: PanelRequest, campaign_id: UUID, version: str) -> None:
    drafts.remap(request.actor, campaign_id, campaign_columns.read(request.POST), version=version)


def _skip_recent(request: PanelRequest, campaign_id: UUID, version: str) -> None:
    skip_recent = read(request.POST, "skip_recent", bool | None)
    drafts.remap(request.actor, campaign_id, skip_recent=skip_recent, version=version)


def _test(request: PanelRequest, campaign_id: UUID, version: str) -> None:
    drafts.send_test(request.actor, campaign_id, read(request.POST, "to", PhoneText), version=version)


def _start(request: PanelRequest, campaign_id: UUID, version: str) -> None:
    when = request.POST.get("when")
    send_at = _time(request, "send_at", required=True) if when == "later" else clock.now() if when else None
    controls.start(
        request.actor, campaign_id, send_at, not_after=_time(request, "not_after"), version=version
    )


def _schedule(request: PanelRequest, campaign_id: UUID, version: str) -> None:
    send_at, not_after = _time(request, "send_at"), _time(request, "not_after")
    controls.reschedule(request.actor, campaign_id, send_at, not_after=not_after, version=version)


def _pause(request: PanelRequest, campaign_id: UUID, version: str) -> None:
    controls.pause(request.actor, campaign_id, version=version)


def _cancel(request: PanelRequest, campaign_id: UUID, version: str) -> None:
    controls.cancel(request.actor, campaign_id, version=version)


def _discard(request: PanelRequest, campaign_id: UUID, version: str) -> None:
    drafts.discard(request.actor, campaign_id, version=version)


def _resend(request: PanelRequest, campaign_id: UUID, version: str) -> None:
    """One row, or all that the page counted."""
    posted, row = request.POST, request.POST.get("row")
    rows = {"rows": [row], "count": 1} if row else {"count": posted.get("count") or 0}
    chosen = resending.RowChoice.parse({"status": posted.get("status"), **rows})
    resending.resend(
        request.actor, campaign_id, chosen, not_after=_time(request, "not_after"), version=version
    )
    messages.success(request, _("Back in line to be sent."))


def _time(request: PanelRequest, name: str, *, required: bool = False) -> datetime | None:
    typed = request.POST.get(name)
    if not typed and not required:
        return None
    with suppress(forms.ValidationError):  # The field reads it in the user's time zone.
        moment = forms.DateTimeField().clean(typed)
        if moment.year < 3000 and moment > clock.now():
            return moment
    raise Invalid(name, _("Choose a date and time that is still to come."))


ACTIONS: dict[str, Callable[[PanelRequest, UUID, str], None]] = {
    "mapping": _remap,
    "recent": _skip_recent,
    "test": _test,
    "start": _start,
    "schedule": _schedule,
    "pause": _pause,
    "cancel": _cancel,
    "discard": _discard,
    "resend": _resend,
}

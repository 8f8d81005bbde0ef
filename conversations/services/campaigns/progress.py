"""What has become of a campaign's rows, and what the rest are waiting for."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple
from uuid import UUID

from django.db.models import Count, Value
from django.utils.translation import gettext as _

from conversations import clock
from conversations.models import Campaign, CampaignRow, Notification
from conversations.models.notifications import Status as Delivery
from conversations.services.campaigns import daily_limit, mapping, queueing
from conversations.whatsapp.errors import CAUSES

State, Status, Wait = CampaignRow.State, Campaign.Status, Campaign.Wait
STATUSES = (
    "waiting",
    "pending",
    "sent",
    "delivered",
    "read",
    "unknown",
    "failed",
    "opted_out",
    "not_sent",
    "cancelled",
)
WORKER_LATE_AFTER = timedelta(minutes=1)
_STATUS_OF: dict[str, str] = {
    State.RETURNED: "waiting",
    State.RESENDING: "waiting",
    State.REFUSED: "failed",
    State.EXPIRED: "not_sent",
}


class Counts(NamedTuple):
    recipients: dict[str, int]  # Each under one of STATUSES
    left_out: dict[str, int]

    @property
    def totals(self) -> dict[str, int]:
        """A message that was read was also delivered, and one that was delivered was also sent."""
        sent, delivered, read = (self.recipients[status] for status in ("sent", "delivered", "read"))
        return {"sent": sent + delivered + read, "delivered": delivered + read, "read": read}


class Outcome(NamedTuple):
    status: str
    reason: str
    error_code: str = ""
    queued_at: datetime | None = None
    notification_id: UUID | None = None


class Waiting(NamedTuple):
    code: str
    message: str
    until: datetime | None = None


def status_labels() -> dict[str, str]:
    return {
        "waiting": _("Waiting"),
        "pending": _("Sending"),
        "sent": _("Sent"),
        "delivered": _("Delivered"),
        "read": _("Read"),
        "unknown": _("Not confirmed"),
        "failed": _("Failed"),
        "not_sent": _("Not sent"),
        "cancelled": _("Cancelled"),
        "invalid": _("Rejected"),
        "repeated": _("Repeated"),
        "opted_out": _("Opted out"),
        "recent": _("Already sent"),
    }


def counts(campaign: Campaign) -> Counts:
    messages = Notification.objects.filter(campaign=campaign)
    resending = campaign.rows.filter(state=State.RESENDING, notification__campaign=campaign)
    groups = [
        campaign.rows.values_list(Value("rows"), "state", Value("")),
        messages.exclude(status=Delivery.FAILED).values_list(Value("messages"), "status", Value("")),
        messages.filter(status=Delivery.FAILED).values_list(Value("messages"), "status", "error_code"),
        resending.values_list(Value("resending"), "notification__status", "notification__error_code"),
    ]
    first, *others = (group.annotate(n=Count("*")) for group in groups)
    recipients: Counter[str] = Counter()
    left_out = dict.fromkeys(map(str, CampaignRow.LEFT_OUT), 0)
    for group, state, error_code, count in first.union(
        *others, all=True
    ):  # One statement, so that they agree
        if group != "rows":
            # A row that waits to go again counts as waiting, and its earlier message does not count.
            recipients[_message_status(state, error_code)] += -count if group == "resending" else count
        elif state in left_out:
            left_out[state] = count
        else:
            recipients[_row_status(campaign, state)] += count
    return Counts({status: recipients[status] for status in STATUSES}, left_out)


def outcomes(campaign: Campaign, batch: Sequence[CampaignRow]) -> list[Outcome]:
    ids = [row.notification_id for row in batch if row.state == State.QUEUED]
    found = Notification.objects.filter(pk__in=ids).values_list("pk", "status", "error_code", "due_at")
    sent: dict[UUID | None, Outcome] = {
        pk: Outcome(_message_status(status, code), str(CAUSES[code].message) if code else "", code, at, pk)
        for pk, status, code, at in found
    }
    reasons: dict[str, str] = {
        State.EXPIRED: _("The “not after” time passed before its turn."),
        State.RETURNED: "",
    }
    return [
        sent.get(row.notification_id)
        or Outcome(_row_status(campaign, row.state), reasons.get(row.state, row.reason))
        for row in batch
    ]


def _row_status(campaign: Campaign, state: str) -> str:
    status = _STATUS_OF.get(state, state)
    return "cancelled" if status == "waiting" and campaign.status == Status.CANCELLED else str(status)


def _message_status(status: str, error_code: str) -> str:
    return "opted_out" if (status, error_code) == (Delivery.FAILED, "opted_out") else status


def waiting(campaign: Campaign) -> Waiting | None:
    account, code, now = campaign.account, str(campaign.waiting_for), clock.now()
    is_started = campaign.status in (Status.SCHEDULED, Status.RUNNING)
    if is_started and campaign.look_at and campaign.look_at < now - WORKER_LATE_AFTER:
        return Waiting("worker", _("Nothing is being sent, because no worker is running. Tell an admin."))
    if code == Wait.TEMPLATE or (campaign.status == Status.SCHEDULED and not queueing.may_send(campaign)):
        return Waiting(Wait.TEMPLATE.value, _template_problem(campaign))
    if code == Wait.THROUGHPUT:
        return Waiting(
            code, _("Sending as fast as the number may: %d messages a second.") % account.throughput
        )
    if code == Wait.DAILY_LIMIT:
        return _waiting_for_room(campaign)
    if code == Wait.NUMBER:
        return Waiting(
            code, _("Waiting for the number, which is paused. It goes on by itself once that is mended.")
        )
    if code == Wait.META:
        return Waiting(code, _("Meta is not taking messages right now. The campaign keeps trying by itself."))
    return None


def _waiting_for_room(campaign: Campaign) -> Waiting:
    until = daily_limit.frees_at(campaign)
    if until and campaign.deadline and campaign.deadline <= until:
        words = _("Meta's limit of %d customers in 24 hours leaves no room before the “not after” time.")
    else:
        words = _("Waiting for Meta's limit of %d customers in 24 hours. It goes on by itself.")
    return Waiting(Wait.DAILY_LIMIT.value, words % (campaign.account.daily_limit or 0), until)


def _template_problem(campaign: Campaign) -> str:
    if not mapping.is_mapped(campaign):
        return _("Nothing can be sent until the columns are set again.")
    if campaign.template.status != campaign.template.APPROVED:
        words = _("Nothing can be sent until Meta approves the template again. Its status is %s.")
        return words % campaign.template.status
    if campaign.pause_cause:
        words = _("Paused, because Meta refused the template: “%s” Resume once that is mended.")
        return words % CAUSES[campaign.pause_cause].message
    return _("Paused while the template could not be sent. Resume to go on.")


def latest_test(campaign: Campaign) -> Notification | None:
    if not campaign.test_id:
        return None
    return Notification.objects.filter(pk=campaign.test_id).select_related("conversation__customer").first()

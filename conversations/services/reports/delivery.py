"""What became of the messages that we sent."""

from collections import Counter, defaultdict
from typing import Any

from django.db.models import Count
from django.utils.translation import gettext as _

from conversations.models.notifications import Status
from conversations.services.reports import names
from conversations.services.reports.periods import Period
from conversations.services.reports.tables import Column, Table, largest_first
from conversations.whatsapp.errors import CAUSES

_SETTLED = (Status.SENT, Status.DELIVERED, Status.READ, Status.FAILED, Status.UNKNOWN)
_OPTED_OUT = "opted_out"


def delivery(period: Period) -> list[Table]:
    by_template: dict[Any, Counter[str]] = defaultdict(Counter)
    by_campaign: dict[Any, Counter[str]] = defaultdict(Counter)
    causes: Counter[str] = Counter()
    fields = (f"notification__{name}" for name in ("template_id", "campaign_id", "status", "error_code"))
    sent = period.messages().filter(notification__status__in=_SETTLED)
    for template_id, campaign_id, status, code, count in sent.values_list(*fields).annotate(Count("id")):
        outcome = _OPTED_OUT if (status, code) == (Status.FAILED, _OPTED_OUT) else status
        by_template[template_id][outcome] += count
        by_campaign[campaign_id][outcome] += count
        if status in (Status.FAILED, Status.UNKNOWN):
            causes[code if code in CAUSES else "refused"] += count
    failures = Table(
        "failures",
        _("Failures by cause"),
        _("Messages that failed for good, that an opt-out stopped, or that Meta never confirmed."),
        [
            Column("cause", _("Cause"), "text"),
            Column("code", _("Code"), "text"),
            Column("count", _("Messages"), charted=True),
        ],
        [[str(CAUSES[code].message), code, count] for code, count in causes.most_common()],
    )
    templates = [Column("name", _("Template"), "text"), *_rate_columns()]
    campaigns = [Column("name", _("Campaign"), "text"), *_rate_columns(), *names.campaign_columns()]
    note = _("Both rates are of the messages that left the queue, less opt-outs. Read receipts can be off.")
    return [
        Table(
            "templates",
            _("Delivery by template"),
            note,
            templates,
            _rates(names.of_templates(by_template), by_template),
        ),
        Table(
            "campaigns",
            _("Delivery by campaign"),
            note,
            campaigns,
            _rates(names.of_campaigns(period, by_campaign), by_campaign),
        ),
        failures,
    ]


def _rate_columns() -> list[Column]:
    return [
        Column("messages", _("Messages")),
        Column("delivered", _("Delivered")),
        Column("read", _("Read")),
        Column("failed", _("Failed")),
        Column("delivery_rate", _("Delivery rate"), "percent", charted=True),
        Column("read_rate", _("Read rate"), "percent", charted=True),
        Column("opted_out", _("Opted out")),
    ]


def _rates(labels: names.Labels, found: dict[Any, Counter[str]]) -> list[list[Any]]:
    rows: list[list[Any]] = []
    for key, (name, *details) in labels.items():
        counts = found[key]
        total, read = counts.total() - counts[_OPTED_OUT], counts[Status.READ]
        delivered = counts[Status.DELIVERED] + read
        rates = [round(100 * count / total, 1) if total else None for count in (delivered, read)]
        rows.append(
            [name, total, delivered, read, counts[Status.FAILED], *rates, counts[_OPTED_OUT], *details]
        )
    return largest_first(rows)

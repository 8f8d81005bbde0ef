"""What became of the messages that we sent."""

from collections import Counter, defaultdict
from typing import Any

from django.db.models import Count
from django.utils.translation import gettext as _

from conversations.models import Campaign, Template
from conversations.models.notifications import Status
from conversations.services.reports.names import names_of
from conversations.services.reports.periods import Period
from conversations.services.reports.tables import Column, Table
from conversations.whatsapp.errors import CAUSES

_SETTLED = (Status.SENT, Status.DELIVERED, Status.READ, Status.FAILED, Status.UNKNOWN)


def delivery(period: Period) -> list[Table]:
    by_template: dict[Any, Counter[str]] = defaultdict(Counter)
    by_campaign: dict[Any, Counter[str]] = defaultdict(Counter)
    causes: Counter[str] = Counter()
    fields = (f"notification__{name}" for name in ("template_id", "campaign_id", "status", "error_code"))
    sent = period.messages().filter(notification__status__in=_SETTLED)
    for template_id, campaign_id, status, code, count in sent.values_list(*fields).annotate(Count("id")):
        by_template[template_id][status] += count
        by_campaign[campaign_id][status] += count
        if status in (Status.FAILED, Status.UNKNOWN):
            causes[code if code in CAUSES else "refused"] += count
    failures = Table(
        "failures",
        _("Failures by cause"),
        _("Messages that failed for good, or that Meta never confirmed."),
        [
            Column("cause", _("Cause"), "text"),
            Column("code", _("Code"), "text"),
            Column("count", _("Messages"), charted=True),
        ],
        [[str(CAUSES[code].words), code, count] for code, count in causes.most_common()],
    )
    return [
        _rates(
            "templates",
            _("Delivery by template"),
            _("Template"),
            names_of(Template, by_template),
            by_template,
        ),
        _rates(
            "campaigns",
            _("Delivery by campaign"),
            _("Campaign"),
            names_of(Campaign, by_campaign),
            by_campaign,
        ),
        failures,
    ]


def _rates(name: str, title: str, label: str, names: dict[Any, str], found: dict[Any, Counter[str]]) -> Table:
    rows: list[list[Any]] = []
    for key, shown in names.items():
        counts = found[key]
        total, read = counts.total(), counts[Status.READ]
        delivered = counts[Status.DELIVERED] + read
        rates = [round(100 * count / total, 1) for count in (delivered, read)]
        rows.append([shown, total, delivered, read, counts[Status.FAILED], *rates])
    columns = [
        Column("name", label, "text"),
        Column("messages", _("Messages")),
        Column("delivered", _("Delivered")),
        Column("read", _("Read")),
        Column("failed", _("Failed")),
        Column("delivery_rate", _("Delivery rate"), "percent", charted=True),
        Column("read_rate", _("Read rate"), "percent", charted=True),
    ]
    note = _("Both rates are of all the messages that left the queue. Customers can turn read receipts off.")
    return Table(name, title, note, columns, sorted(rows, key=lambda row: (-row[1], row[0])))

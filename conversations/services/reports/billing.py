"""The messages that Meta's receipts say were charged, and their cost at the rates that an admin entered."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from decimal import Decimal
from itertools import pairwise
from typing import Any, NamedTuple

from django.db.models import Sum
from django.db.models.functions import Left
from django.utils.translation import gettext as _

from conversations.models import ApiKey, Campaign, PriceRate
from conversations.services.reports.names import names_of
from conversations.services.reports.periods import DAY, Period
from conversations.services.reports.tables import Column, Table


class _Charge(NamedTuple):
    category: str
    api_key_id: Any
    campaign_id: Any
    messages: int
    rate: PriceRate | None


def billing(period: Period) -> list[Table]:
    charges = list(_charges(period))
    keys = names_of(ApiKey, (charge.api_key_id for charge in charges)) | {None: _("Staff, with no key")}
    campaigns = names_of(Campaign, (charge.campaign_id for charge in charges))
    in_campaigns = [charge for charge in charges if charge.campaign_id]
    return [
        _table(
            "billing-categories",
            _("Billable by category"),
            _("Category"),
            charges,
            lambda c: (None, c.category or "-"),
        ),
        _table(
            "billing-keys",
            _("Billable by API key"),
            _("API key"),
            charges,
            lambda c: (c.api_key_id, keys.get(c.api_key_id, "-")),
        ),
        _table(
            "billing-campaigns",
            _("Billable by campaign"),
            _("Campaign"),
            in_campaigns,
            lambda c: (c.campaign_id, campaigns.get(c.campaign_id, "-")),
        ),
    ]


def _charges(period: Period) -> Iterator[_Charge]:
    rates = list(PriceRate.objects.filter(tenant=period.tenant, valid_from__lte=period.last))
    edges = sorted({period.first, period.last + DAY, *(max(rate.valid_from, period.first) for rate in rates)})
    fields = [f"notification__{name}" for name in ("pricing_category", "api_key_id", "campaign_id")]
    for first, following in pairwise(edges):  # Stretches in which no rate changes
        billed = Period(period.tenant, first, following - DAY).messages().filter(notification__billed__gt=0)
        groups = billed.values_list(*fields, Left("conversation__customer__phone", 5))
        for category, api_key_id, campaign_id, prefix, count in groups.annotate(
            n=Sum("notification__billed")
        ):
            fitting = [
                rate
                for rate in rates
                if rate.valid_from <= first
                and rate.category.lower() == category.lower()
                and (prefix or "+").startswith(f"+{rate.calling_code}")
            ]
            best = max(fitting, key=lambda rate: (len(rate.calling_code), rate.valid_from), default=None)
            yield _Charge(category, api_key_id, campaign_id, count, best)


def _table(
    name: str, title: str, label: str, charges: list[_Charge], group: Callable[[_Charge], tuple[Any, str]]
) -> Table:
    currencies = sorted({charge.rate.currency for charge in charges if charge.rate})
    columns = [Column("name", label, "text"), Column("billable", _("Billable messages"), charted=True)]
    if currencies:
        columns += [Column(f"cost_{code.lower()}", _("Cost in %s") % code, "money") for code in currencies]
        columns.append(Column("unpriced", _("With no rate")))
    groups = defaultdict(list)
    for charge in charges:
        groups[group(charge)].append(charge)
    rows: list[list[Any]] = []
    for (_id, shown), own in groups.items():
        costs = [
            [c.rate.price * c.messages for c in own if c.rate and c.rate.currency == code]
            for code in currencies
        ]
        money = [
            *(sum(parts, Decimal()).normalize() if parts else None for parts in costs),
            sum(c.messages for c in own if not c.rate),
        ]
        rows.append([shown, sum(charge.messages for charge in own), *(money if currencies else [])])
    note = _(
        "Delivered messages that Meta's receipts mark as charged. Costs use the rates that an admin entered."
    )
    return Table(name, title, note, columns, sorted(rows, key=lambda row: (-row[1], row[0])))

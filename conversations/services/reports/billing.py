"""The messages that Meta's receipts say were charged, and their cost at the rates that an admin entered."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import pairwise
from typing import Any, NamedTuple

from django.db.models import Sum
from django.db.models.functions import Left
from django.utils.translation import gettext as _

from conversations.models import PriceRate
from conversations.services.reports import names
from conversations.services.reports.periods import DAY, Period
from conversations.services.reports.tables import Column, Table, largest_first


class _Charge(NamedTuple):
    category: str
    api_key_id: Any
    campaign_id: Any
    messages: int
    rate: PriceRate | None


class _Grouping(NamedTuple):
    field: str  # Of a charge
    heading: str
    labels: names.Labels
    detail_columns: Sequence[Column] = ()


def billing(period: Period) -> list[Table]:
    charges = list(_charges(period))
    in_campaigns = [charge for charge in charges if charge.campaign_id]
    categories = {charge.category: [charge.category or "-"] for charge in charges}
    keys = names.of_keys(charge.api_key_id for charge in charges) | {None: [_("Staff, with no key")]}
    campaigns = names.of_campaigns(period, (charge.campaign_id for charge in charges))
    by_category = _Grouping("category", _("Category"), categories)
    by_key = _Grouping("api_key_id", _("API key"), keys)
    by_campaign = _Grouping("campaign_id", _("Campaign"), campaigns, names.campaign_columns())
    first = _table("billing-categories", _("Billable by category"), charges, by_category)
    return [
        replace(first, warning=_missing_rates(charges)),
        _table("billing-keys", _("Billable by API key"), charges, by_key),
        _table("billing-campaigns", _("Billable by campaign"), in_campaigns, by_campaign),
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


def _table(name: str, title: str, charges: list[_Charge], by: _Grouping) -> Table:
    currencies = sorted({charge.rate.currency for charge in charges if charge.rate})
    columns = [
        Column("name", by.heading, "text"),
        Column("billable", _("Billable messages"), charted=True),
        *(Column(f"cost_{code.lower()}", _("Cost in %s") % code, "money") for code in currencies),
        Column("unpriced", _("With no rate")),
        *by.detail_columns,
    ]
    groups = defaultdict(list)
    for charge in charges:
        groups[getattr(charge, by.field)].append(charge)
    rows = []
    for key, own in groups.items():
        label, *details = by.labels.get(key, ["-"])
        rows.append([label, *_sums(own, currencies), *details])
    note = _(
        "Delivered messages that Meta's receipts mark as charged. Costs use the rates that an admin entered."
    )
    total = [_("Total"), *_sums(charges, currencies), *[None] * len(by.detail_columns)]
    return Table(name, title, note, columns, largest_first(rows), total=total)


def _sums(charges: list[_Charge], currencies: list[str]) -> list[Any]:
    """The messages, their cost in each currency, and those of them that have no rate."""
    costs = [
        [c.rate.price * c.messages for c in charges if c.rate and c.rate.currency == code]
        for code in currencies
    ]
    return [
        sum(charge.messages for charge in charges),
        *(sum(parts, Decimal()).normalize() if parts else None for parts in costs),
        sum(charge.messages for charge in charges if not charge.rate),
    ]


def _missing_rates(charges: list[_Charge]) -> str:
    categories = sorted({charge.category or "-" for charge in charges if not charge.rate})
    words = _(
        "The cost leaves out messages that no rate fits, in: %s. An admin can add one under Price rates."
    )
    return words % ", ".join(categories) if categories else ""

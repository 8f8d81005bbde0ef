"""What a report calls each key, template and campaign, so that no two rows look the same."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from conversations.models import ApiKey, Campaign, Template
from conversations.services.reports.periods import Period
from conversations.services.reports.tables import Column

Labels = dict[Any, list[Any]]  # By id: the name, then the values of any columns that tell it from others


def of_keys(ids: Iterable[Any]) -> Labels:
    return {key.id: [str(key)] for key in ApiKey.objects.filter(id__in=set(ids) - {None})}


def of_templates(ids: Iterable[Any]) -> Labels:
    """Two WhatsApp Business Accounts may each have a template of one name."""
    found = Template.objects.filter(id__in=set(ids) - {None})
    uses = Counter(map(str, found))
    return {t.id: [f"{t} · WABA {t.waba_id}" if uses[str(t)] > 1 else str(t)] for t in found}


def of_campaigns(period: Period, ids: Iterable[Any]) -> Labels:
    """With the values of `campaign_columns`."""
    wanted = set(ids) - {None}
    labels: Labels = {pk: [_("A deleted campaign"), None, None] for pk in wanted}
    for pk, name, starts_at in Campaign.objects.filter(id__in=wanted).values_list("id", "name", "starts_at"):
        labels[pk] = [name, starts_at and f"{starts_at.astimezone(period.zone):%Y-%m-%d %H:%M}", str(pk)]
    return labels


def campaign_columns() -> list[Column]:
    return [
        Column("start", pgettext("the time at which it starts", "Start"), "detail"),
        Column("campaign_id", "campaign_id", "campaign"),
    ]

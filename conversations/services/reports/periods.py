"""A report's range of days, in its tenant's time zone."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import cached_property
from typing import Annotated
from zoneinfo import ZoneInfo

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from pydantic import Field

from conversations import clock
from conversations.models import Message, Tenant
from conversations.services.common.inputs import (
    Day,
    Input,
)
from conversations.services.common.refusals import Invalid

DAY = timedelta(days=1)
DEFAULT_DAYS = 7
MAX_DAYS = 366


@dataclass(frozen=True)
class Period:
    tenant: Tenant
    first: date
    last: date

    @cached_property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.tenant.time_zone)

    @property
    def days(self) -> list[date]:
        return [self.first + DAY * n for n in range((self.last - self.first).days + 1)]

    @cached_property
    def start(self) -> datetime:
        return datetime.combine(self.first, time(), self.zone).astimezone(UTC)

    @cached_property
    def end(self) -> datetime:
        return datetime.combine(self.last + DAY, time(), self.zone).astimezone(UTC)

    def day_of(self, moment: datetime) -> date:
        return moment.astimezone(self.zone).date()

    def messages(
        self, *, before: timedelta = timedelta(), after: timedelta = timedelta()
    ) -> QuerySet[Message]:
        """Reports read only messages and notifications: attempts and events are pruned."""
        return Message.objects.filter(
            tenant=self.tenant, occurred_at__gte=self.start - before, occurred_at__lt=self.end + after
        )


@dataclass(frozen=True)
class PeriodQuery(Input):
    first: Annotated[Day | None, Field(alias="from")] = None
    """By default, the range covers seven days."""
    last: Annotated[Day | None, Field(alias="to")] = None
    """By default, today."""


def period_of(tenant: Tenant, query: PeriodQuery) -> Period:
    last = query.last or clock.now().astimezone(ZoneInfo(tenant.time_zone)).date()
    first = query.first or last - DAY * (DEFAULT_DAYS - 1)
    if not 0 <= (last - first).days < MAX_DAYS:
        raise Invalid("from", _("The range must run forwards, and cover at most %d days.") % MAX_DAYS)
    return Period(tenant, first, last)

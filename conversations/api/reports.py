"""The API of reports."""

from dataclasses import dataclass
from datetime import date
from typing import Annotated

from django.http import HttpResponseBase
from typing_extensions import TypedDict

from conversations.api import access
from conversations.api.base import ApiView, route
from conversations.api.openapi import CSV
from conversations.api.operations import operation
from conversations.file_responses import csv_response
from conversations.models import Tenant
from conversations.services.common.schemas import OneOf
from conversations.services.reports import catalogue
from conversations.services.reports.periods import PeriodQuery, period_of
from conversations.services.reports.tables import TableJson


@dataclass(frozen=True, kw_only=True)
class ReportQuery(PeriodQuery):
    name: Annotated[str, OneOf(catalogue.MAKERS)]
    format: Annotated[str, OneOf(["json", "csv"])] = "json"


_Days = TypedDict("_Days", {"from": date, "to": date, "time_zone": str})


class ReportJson(_Days, TableJson):
    pass


class Report(ApiView):
    needs = {"GET": access.Need(("read",), role=access.Role.SUPERVISOR)}

    @operation("Get a report", more_responses=CSV)
    def get(self, query: ReportQuery) -> ReportJson | HttpResponseBase:
        period = period_of(Tenant.objects.get(id=self.actor.tenant_id), query)
        if query.format == "csv":
            return csv_response(catalogue.export(self.actor, query.name, period))
        table = catalogue.report(query.name, period).as_json()
        return {"from": period.first, "to": period.last, "time_zone": period.tenant.time_zone, **table}


routes = [route("reports", Report)]

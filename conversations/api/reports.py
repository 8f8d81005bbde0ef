from django.http import HttpResponseBase
from rest_framework.request import Request

from conversations.api.access import Need, Role
from conversations.api.base import ApiView, route
from conversations.api.errors import json_response
from conversations.api.openapi import CSV, documented
from conversations.api.schemas import campaigns as schemas
from conversations.models import Tenant
from conversations.services.common.arguments import missing
from conversations.services.reports import catalogue
from conversations.services.reports.periods import read_period


class Report(ApiView):
    needs = {"GET": Need(("read",), role=Role.SUPERVISOR)}

    @documented("Get a report", schemas.Report, query=schemas.ReportQuery, also=CSV)
    def get(self, request: Request) -> HttpResponseBase:
        query = self.query()
        if (name := query.choice("name", list(catalogue.MAKERS))) is None:
            raise missing("name")
        period = read_period(Tenant.objects.get(id=self.actor.tenant_id), query)
        if query.choice("format", ("json", "csv")) == "csv":
            return catalogue.download(self.actor, name, period)
        days = {"from": period.first, "to": period.last, "time_zone": period.tenant.time_zone}
        return json_response({**days, **catalogue.report(name, period).as_json()})


routes = [route("reports", Report)]

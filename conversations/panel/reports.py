from typing import Annotated

from django.http import FileResponse, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils.translation import gettext_lazy as _

from conversations.file_responses import csv_response
from conversations.panel import charts
from conversations.panel.access import PanelRequest, panel_view
from conversations.services.common.inputs import (
    read,
)
from conversations.services.common.refusals import Refusal
from conversations.services.common.schemas import OneOf
from conversations.services.reports import billing, catalogue, delivery, service
from conversations.services.reports.periods import DAY, PeriodQuery, period_of

SECTIONS = {
    "service": (_("Service"), (service.conversations, service.messages)),
    "delivery": (_("Delivery"), (delivery.delivery,)),
    "billing": (_("Billing"), (billing.billing,)),
}
QUICK_RANGES = ((1, _("Today")), (7, _("7 days")), (30, _("30 days")))


@panel_view("supervisor")
def reports(request: PanelRequest) -> HttpResponse:
    usual = period_of(request.tenant, PeriodQuery())
    section = read(request.GET, "section", Annotated[str, OneOf(SECTIONS)] | None) or "service"
    try:
        period, refusal = period_of(request.tenant, PeriodQuery.parse(request.GET)), None
    except Refusal as error:
        period, refusal = usual, error
    context = {
        "period": period,
        "refusal": refusal,
        "section": section,
        "sections": [(name, label) for name, (label, _makers) in SECTIONS.items()],
        "ranges": [(label, usual.last - DAY * (days - 1), usual.last) for days, label in QUICK_RANGES],
        "reports": [charts.present(table) for make in SECTIONS[section][1] for table in make(period)],
    }
    return render(request, "panel/reports/reports.html", context, status=400 if refusal else 200)


@panel_view("supervisor")
def export(request: PanelRequest, name: str) -> FileResponse:
    period = period_of(request.tenant, PeriodQuery.parse(request.GET))
    return csv_response(catalogue.export(request.actor, name, period))


urlpatterns = [
    path("", reports, name="reports"),
    path("<slug:name>.csv", export, name="report_export"),
]

"""Campaigns: from a file to a preview, and from a start to each recipient's result."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse, HttpResponseBase, QueryDict
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_POST

from conversations import clock
from conversations.file_responses import csv_response
from conversations.models import Campaign, CampaignRow, Template, WhatsAppAccount
from conversations.panel import campaign_columns
from conversations.panel.access import PanelRequest, panel_view, redirect_to
from conversations.panel.campaign_actions import ACTIONS
from conversations.panel.wording import refusal_message
from conversations.services.campaigns import (
    controls,
    daily_limit,
    downloads,
    drafts,
    lookup,
    mapping,
    progress,
    queueing,
    rows,
)
from conversations.services.campaigns.representations import first_messages
from conversations.services.campaigns.resending import RESENDABLE
from conversations.services.common import representations
from conversations.services.common.inputs import (
    read,
)
from conversations.services.common.refusals import Invalid, Refusal
from conversations.services.spreadsheets import locales
from conversations.services.templates.representations import template_json

Status = Campaign.Status
supervisors = panel_view("supervisor")
PAGE_SIZE = 25
ROWS_SHOWN = 50
ALWAYS_COUNTED = ("waiting", "pending", "sent", "delivered", "read", "failed")


@supervisors
def campaign_list(request: PanelRequest) -> HttpResponse:
    page = Paginator(lookup.campaigns_of(request.actor), PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "panel/campaigns/list.html", {"page": page})


@supervisors
def new_campaign(request: PanelRequest) -> HttpResponse:
    refusal = None
    if request.method == "POST":
        try:
            new = drafts.NewCampaign.parse({**request.POST.dict(), **request.FILES.dict()})
            campaign = drafts.create(request.actor, new, may_map_later=True)
            return redirect_to(request, "campaign", campaign.id)
        except Refusal as error:
            refusal = error
    approved = Template.objects.filter(tenant=request.tenant, status=Template.APPROVED).order_by(
        "name", "language"
    )
    offered = map(template_json, approved.exclude(category=Template.AUTHENTICATION))
    home = locales.of_country(request.tenant.country)
    context = {
        "refusal": refusal,
        "templates": [template for template in offered if template["sendable"]],
        "accounts": WhatsAppAccount.objects.filter(tenant=request.tenant).order_by("created_at"),
        "styles": _number_styles([str(home), "es_MX", "es_CO", "pt_BR", "en_US"]),
    }
    return render(request, "panel/campaigns/new.html", context, status=refusal.status if refusal else 200)


def _number_styles(names: list[str]) -> dict[str, str]:
    """One locale for each way of writing an amount and a date, under an example of it."""
    from conversations.services.spreadsheets.cell_formats import CellFormats  # Loads openpyxl

    styles: dict[str, str] = {}
    for name in names:
        formats = CellFormats(locales.named(name))
        year_end = clock.now().date().replace(month=12, day=31)
        styles.setdefault(f"{formats.show(1234.5, '#,##0.00')} · {formats.show(year_end, 'General')}", name)
    return styles


@supervisors
def campaign_page(request: PanelRequest, campaign_id: UUID) -> HttpResponse:
    campaign = lookup.get_campaign(request.actor, campaign_id)
    if not request.htmx:
        return render(request, "panel/campaigns/campaign.html", _page(campaign))
    context = _progress(campaign)
    response = render(request, "panel/campaigns/progress.html", context)
    if request.GET.get("version") != context["version"]:
        response["HX-Refresh"] = "true"  # Its buttons have changed too.
    return response


def _progress(campaign: Campaign) -> dict[str, Any]:
    counts, words, recent_count = (
        progress.counts(campaign),
        progress.status_labels(),
        lookup.recent_count(campaign),
    )
    total, shown = sum(counts.recipients.values()), counts.recipients | counts.totals
    return {
        "campaign": campaign,
        "version": lookup.version_of(campaign, recent_count),
        "recent_count": recent_count,
        "left_out_counts": counts.left_out,
        "progress": [
            {
                "status": status,
                "label": words[status],
                "count": count,
                "is_listed": count and status in rows.LISTED,
            }
            for status, count in shown.items()
            if count or status in ALWAYS_COUNTED
        ],
        "total": total,
        "unsent": shown["waiting"],
        "not_sent": shown["not_sent"],
        "done": total - sum(shown[status] for status in ("waiting", "pending", "not_sent", "cancelled")),
        "waiting": progress.waiting(campaign),
    }


def _page(campaign: Campaign, posted_columns: QueryDict | None = None) -> dict[str, Any]:
    context, words = _progress(campaign), progress.status_labels()
    context |= {
        "is_mapped": mapping.is_mapped(campaign),
        "is_under_way": campaign.status in controls.UNDER_WAY,
        "is_ahead": campaign.starts_at and campaign.starts_at > clock.now(),
        "previews": first_messages(campaign),
    }
    if campaign.phone_column is not None:
        context["left_out"] = [
            (row, words[row.state]) for row in rows.first_of(campaign, CampaignRow.LEFT_OUT, ROWS_SHOWN)
        ]
        context["left_out_count"] = sum(context["left_out_counts"].values())
        context["has_fixable"] = downloads.fixable(campaign).exists()
    if campaign.status in drafts.MAPPABLE:
        context["form"] = campaign_columns.context(campaign, posted_columns)
    if campaign.status == Status.DRAFT:
        context |= {"forecast": daily_limit.forecast(campaign), "shared_phones": rows.shared_phones(campaign)}
        context |= {"may_send": queueing.may_send(campaign), **_test(campaign)}
    return context


def _test(campaign: Campaign) -> dict[str, Any]:
    test = progress.latest_test(campaign)
    return {"campaign": campaign, "test": test and representations.notification_json(test)}


@supervisors
def test_result(request: PanelRequest, campaign_id: UUID) -> HttpResponse:
    return render(
        request, "panel/campaigns/test.html", _test(lookup.get_campaign(request.actor, campaign_id))
    )


@supervisors
def rows_page(request: PanelRequest, campaign_id: UUID) -> HttpResponse:
    campaign = lookup.get_campaign(request.actor, campaign_id)
    status = read(request.GET, "status", rows.ListedStatus)
    page = Paginator(rows.with_status(campaign, status).order_by("number"), ROWS_SHOWN).get_page(
        request.GET.get("page")
    )
    context = {
        "campaign": campaign,
        "version": lookup.version_of(campaign, lookup.recent_count(campaign)),
        "status": status,
        "label": progress.status_labels()[status],
        "page": page,
        "rows": list(zip(page, progress.outcomes(campaign, page), strict=True)),
        "may_resend": status in RESENDABLE and campaign.status != Status.CANCELLED,
    }
    return render(request, "panel/campaigns/rows.html", context)


@require_POST
@supervisors
def act(request: PanelRequest, campaign_id: UUID, action: str) -> HttpResponse:
    campaign = lookup.get_campaign(request.actor, campaign_id)
    try:
        ACTIONS[action](request, campaign_id, request.POST.get("version", ""))
    except Refusal as refusal:
        messages.error(request, refusal_message(refusal))
        if action == "mapping" and isinstance(refusal, Invalid):
            return render(request, "panel/campaigns/campaign.html", _page(campaign, request.POST), status=400)
    else:
        if action == "discard":
            return redirect_to(request, "campaigns")
    return redirect_to(request, "campaign", campaign_id)


@supervisors
def rejected(request: PanelRequest, campaign_id: UUID) -> HttpResponseBase:
    try:
        campaign = lookup.get_campaign(request.actor, campaign_id, version=request.GET.get("version", ""))
    except Refusal as refusal:
        if refusal.code != "stale":
            raise
        messages.error(request, refusal_message(refusal))
        return redirect_to(request, "campaign", campaign_id)
    return csv_response(downloads.rejected(request.actor, campaign))


@supervisors
def results(request: PanelRequest, campaign_id: UUID) -> HttpResponseBase:
    return csv_response(downloads.results(request.actor, lookup.get_campaign(request.actor, campaign_id)))


urlpatterns = [
    path("", campaign_list, name="campaigns"),
    path("new/", new_campaign, name="campaign_new"),
    path("<uuid:campaign_id>/", campaign_page, name="campaign"),
    path("<uuid:campaign_id>/rows/", rows_page, name="campaign_rows"),
    path("<uuid:campaign_id>/test-result/", test_result, name="campaign_test_result"),
    path("<uuid:campaign_id>/rejected.csv", rejected, name="campaign_rejected"),
    path("<uuid:campaign_id>/results.csv", results, name="campaign_results"),
    *(path(f"<uuid:campaign_id>/{a}/", act, {"action": a}, name=f"campaign_{a}") for a in ACTIONS),
]

"""Campaigns: from a file to a preview, and from a start to each recipient's result."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import FileResponse, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from conversations import clock
from conversations.models import Campaign, CampaignRow, Template, WhatsAppAccount
from conversations.panel.access import PanelRequest, panel_view, redirect_to
from conversations.services import shapes
from conversations.services.arguments import Arguments
from conversations.services.campaigns import controls, drafts, results, rows
from conversations.services.campaigns.mapping import values_of
from conversations.services.refusals import Invalid, Refusal
from conversations.services.spreadsheets import locales, sheets
from conversations.whatsapp.content import InvalidContent
from conversations.whatsapp.templates import Layout

supervisors = panel_view("supervisor")
PAGE_SIZE = 25
PREVIEWS_SHOWN = 4
LEFT_OUT_SHOWN = 50


@supervisors
def campaign_list(request: PanelRequest) -> HttpResponse:
    page = Paginator(controls.campaigns_of(request.actor), PAGE_SIZE).get_page(request.GET.get("page"))
    return render(request, "panel/campaigns/list.html", {"page": page})


@supervisors
def new_campaign(request: PanelRequest) -> HttpResponse:
    refusal = None
    if request.method == "POST":
        arguments = Arguments(request.POST)
        try:
            campaign = drafts.create(request.actor, request.FILES.get("file"), arguments, may_map_later=True)
            return redirect_to(request, "campaign", campaign.id)
        except Refusal as error:
            refusal = error
    approved = Template.objects.filter(tenant=request.tenant, status=Template.APPROVED).order_by(
        "name", "language"
    )
    offered = map(shapes.template_json, approved.exclude(category=Template.AUTHENTICATION))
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
    campaign = controls.get_campaign(request.actor, campaign_id)
    counts, words = results.counts(campaign), results.status_words()
    total = sum(counts[status] for status in results.PROGRESS)
    waiting = results.waiting_json(campaign)
    context: dict[str, Any] = {
        "campaign": campaign,
        "counts": counts,
        "progress": [(status, words[status], counts[status]) for status in results.PROGRESS],
        "total": total,
        "done": total - counts["waiting"] - counts["pending"] - counts["cancelled"],
        "waiting": waiting,
        "waiting_until": waiting and waiting["until"] and datetime.fromisoformat(waiting["until"]),
    }
    if request.htmx:
        response = render(request, "panel/campaigns/progress.html", context)
        if request.GET.get("status") != campaign.status:
            response["HX-Refresh"] = "true"  # Its buttons have changed too.
        return response
    if campaign.phone_column is not None:
        left_out = rows.first_of(campaign, CampaignRow.LEFT_OUT, LEFT_OUT_SHOWN)
        context["left_out"] = [(row, words[row.state]) for row in left_out]
        context["left_out_count"] = sum(counts[state] for state in CampaignRow.LEFT_OUT)
        context["previews"] = _previews(campaign)
    context |= _mapping_form(campaign)
    return render(request, "panel/campaigns/campaign.html", context)


def _previews(campaign: Campaign) -> list[tuple[CampaignRow, dict[str, Any]]]:
    layout, previews = Layout(campaign.template.components, campaign.template.category), []
    for row in rows.recipients(campaign, PREVIEWS_SHOWN):
        with suppress(InvalidContent):  # The template has been edited since.
            previews.append((row, layout.fill("", "", values_of(row.cells, campaign.sources)).payload))
    return previews


def _mapping_form(campaign: Campaign) -> dict[str, Any]:
    first = campaign.rows.order_by("number").first()
    examples = dict(enumerate(first.cells if first else []))
    columns = [
        (
            index,
            " · ".join(filter(None, [heading or sheets.column_letter(index), examples.get(index, "")[:30]])),
        )
        for index, heading in enumerate(campaign.headings)
    ]
    sources = dict(enumerate(campaign.sources))
    values = [
        {
            "name": name,
            "column": sources.get(n),
            "fixed": sources[n] if isinstance(sources.get(n), str) else "",
        }
        for n, name in enumerate(drafts.value_names(campaign.template))
    ]
    return {"columns": columns, "values": values, "text": shapes.template_json(campaign.template)["text"]}


def _remap(request: PanelRequest, campaign_id: UUID) -> None:
    def source(column: str, fixed: str = "") -> object:
        return int(column) + 1 if column.isdecimal() and len(column) < 4 else {"value": fixed}

    given = request.POST
    values = [source(*pair) for pair in zip(given.getlist("column"), given.getlist("fixed"), strict=False)]
    mapping = {"phone": source(given.get("phone", "")), "parameters": values}
    drafts.remap(request.actor, campaign_id, Arguments({"mapping": mapping}))


def _test(request: PanelRequest, campaign_id: UUID) -> None:
    answer = drafts.send_test(request.actor, campaign_id, Arguments(request.POST))
    if controls.get_campaign(request.actor, campaign_id).account.paused_at:
        messages.warning(request, _("The test to %s waits, as the number is paused.") % answer["to"])
    else:
        messages.success(request, _("A test is on its way to %s.") % answer["to"])


def _start(request: PanelRequest, campaign_id: UUID) -> None:
    send_at = None
    if request.POST.get("when") == "now":
        send_at = clock.now()
    elif request.POST.get("when") == "later":
        with suppress(forms.ValidationError):  # The field reads it in the user's time zone.
            send_at = forms.DateTimeField().clean(request.POST.get("send_at"))
        if send_at is None or send_at <= clock.now() or send_at.year >= 3000:
            raise Invalid("send_at", _("Choose a date and time that is still to come."))
    controls.start(request.actor, campaign_id, send_at)


ACTIONS: dict[str, Callable[[PanelRequest, UUID], object]] = {
    "mapping": _remap,
    "test": _test,
    "start": _start,
    "pause": lambda request, campaign_id: controls.pause(request.actor, campaign_id),
    "cancel": lambda request, campaign_id: controls.cancel(request.actor, campaign_id),
    "discard": lambda request, campaign_id: drafts.discard(request.actor, campaign_id),
}


@require_POST
@supervisors
def act(request: PanelRequest, campaign_id: UUID, action: str) -> HttpResponse:
    controls.get_campaign(request.actor, campaign_id)
    try:
        ACTIONS[action](request, campaign_id)
    except Refusal as refusal:
        messages.error(request, refusal.message)
    else:
        if action == "discard":
            return redirect_to(request, "campaigns")
    return redirect_to(request, "campaign", campaign_id)


@supervisors
def export(request: PanelRequest, campaign_id: UUID, part: str) -> FileResponse:
    return results.download(request.actor, campaign_id, part)


urlpatterns = [
    path("", campaign_list, name="campaigns"),
    path("new/", new_campaign, name="campaign_new"),
    path("<uuid:campaign_id>/", campaign_page, name="campaign"),
    *(path(f"<uuid:campaign_id>/{a}/", act, {"action": a}, name=f"campaign_{a}") for a in ACTIONS),
    *(
        path(f"<uuid:campaign_id>/{p}.csv", export, {"part": p}, name=f"campaign_{p}")
        for p in ("rejected", "results")
    ),
]

"""The admin's first page: what needs attention. It asks nothing of Meta, so it opens at once."""

from collections.abc import Iterator
from typing import Any

from django.db.models import F
from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext as _

from conversations.admin.scope import tenants_of, user_of, within_reach
from conversations.models import AuditEntry, EventEndpoint, Template, UnappliedWebhook, WhatsAppAccount
from conversations.services.events.endpoints import with_failures
from conversations.services.health import checks, heartbeat
from conversations.services.numbers.alerts import pause_message
from conversations.services.numbers.time_zones import NOT_CHOSEN

MOST_SHOWN = 8


def context(request: HttpRequest) -> dict[str, Any]:
    numbers = within_reach(request, WhatsAppAccount.objects.select_related("tenant"))
    return {
        "numbers": numbers.order_by(F("paused_at").desc(nulls_last=True), "created_at")[:MOST_SHOWN],
        "has_tenants": tenants_of(request).exists(),
        "alerts": list(_alerts(request)),
        "findings": checks.check_installation() if user_of(request).is_superuser else [],
        "entries": within_reach(request, AuditEntry.objects.order_by("-id"))[:MOST_SHOWN],
    }


def _alerts(request: HttpRequest) -> Iterator[tuple[str, str, str]]:
    """The tone, the words, and the page to go to."""
    if not heartbeat.live_workers():
        yield "danger", _("No worker is running, so no message is sent or received."), ""
    for account in within_reach(request, WhatsAppAccount.objects.exclude(paused_at=None))[:MOST_SHOWN]:
        page = reverse("admin:conversations_whatsappaccount_change", args=[account.id])
        yield "danger", f"{account}: {pause_message(account)}", page
    endpoints = with_failures(within_reach(request, EventEndpoint.objects.order_by("id")))
    for endpoint in endpoints.filter(last_failed__isnull=False)[:MOST_SHOWN]:
        page = reverse("admin:conversations_eventendpoint_change", args=[endpoint.id])
        yield "danger", _("Events ran out of retries, and did not reach %s.") % endpoint.public_name, page
    for tenant in tenants_of(request).filter(time_zone=NOT_CHOSEN).exclude(country="")[:MOST_SHOWN]:
        page = reverse("admin:conversations_tenant_change", args=[tenant.id])
        yield "warning", _("%s has no time zone, so its campaigns and reports use UTC.") % tenant, page
    troubles: tuple[tuple[Any, str], ...] = (
        (Template.objects.filter(status__in=Template.STOPPED), _("Meta has rejected or stopped a template.")),
        (EventEndpoint.objects.exclude(failing_since=None), _("An event endpoint is failing.")),
        (UnappliedWebhook.objects.all(), _("Some of Meta's webhooks could not be applied.")),
    )
    for rows, words in troubles:
        if within_reach(request, rows).exists():
            yield "warning", words, reverse(f"admin:conversations_{rows.model._meta.model_name}_changelist")

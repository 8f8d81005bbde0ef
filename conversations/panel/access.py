"""Who may open a page of the panel, and for which tenant."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, cast
from zoneinfo import ZoneInfo

from django.contrib.auth.views import redirect_to_login
from django.db import models
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.utils import timezone
from django.utils.cache import add_never_cache_headers
from django.utils.translation import gettext as _
from django_htmx.middleware import HtmxDetails

from conversations.db.prepared import Prepared, Slot
from conversations.models import Membership, Tenant, User
from conversations.panel.locale import zone_named
from conversations.services.actors import Actor
from conversations.services.refusals import Forbidden, Refusal

TENANT_KEY = "tenant"  # In the session
ROLES = Membership.Role.values  # Each may do all that the earlier ones may

_memberships = Prepared(
    lambda: (
        Membership.objects.filter(user_id=Slot("user", models.BigIntegerField))
        .select_related("tenant")
        .order_by("id")
    )
)


class PanelRequest(HttpRequest):
    user: User
    actor: Actor
    tenant: Tenant
    role: str
    htmx: HtmxDetails


View = Callable[Concatenate[PanelRequest, ...], HttpResponseBase]


def panel_view(role: str = "staff") -> Callable[[View], Callable[..., HttpResponseBase]]:
    """Requires a sign-in and at least this role. A Refusal that the view raises is shown as an error."""

    def decorate(view: View) -> Callable[..., HttpResponseBase]:
        @wraps(view)
        def guarded(plain: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            request = cast(PanelRequest, plain)
            if not request.user.is_authenticated:
                return HttpResponse(status=401) if request.htmx else redirect_to_login(plain.get_full_path())
            try:
                _enter_tenant(request)
                with timezone.override(_zone(request)):
                    if ROLES.index(request.role) < ROLES.index(role):
                        raise Forbidden(_("Your role does not allow this. Ask an admin."))
                    response = view(request, *args, **kwargs)
            except Refusal as refusal:
                response = _refused(request, refusal)
            if "Cache-Control" not in response:
                add_never_cache_headers(response)
            return response

        return guarded

    return decorate


def _enter_tenant(request: PanelRequest) -> None:
    chosen = request.session.get(TENANT_KEY)
    found = _standing(request.user, chosen)
    if not found:
        if request.user.is_superuser:
            raise Forbidden(_("There is no company yet. Connect a WhatsApp number in the admin to begin."))
        raise Forbidden(_("You do not belong to any company yet. Ask an admin to add you."))
    request.tenant, request.role = found
    request.actor = Actor(request.tenant.id, user=request.user)


def _standing(user: User, chosen: str | None) -> tuple[Tenant, str] | None:
    """In the chosen tenant, else in their first."""
    if user.is_superuser:
        tenant = Tenant.objects.filter(id=chosen).first() if chosen else None
        tenant = tenant or Tenant.objects.order_by("created_at").first()
        return (tenant, Membership.Role.ADMIN.value) if tenant else None
    memberships = _memberships.objects(user=user.pk)
    membership = min(memberships, key=lambda each: str(each.tenant_id) != chosen, default=None)
    return (membership.tenant, membership.role) if membership else None


def _zone(request: PanelRequest) -> ZoneInfo | None:
    return zone_named(request.user.time_zone) or zone_named(request.tenant.time_zone)


def _refused(request: PanelRequest, refusal: Refusal) -> HttpResponse:
    if request.htmx:  # shell.js shows it as a toast
        return HttpResponse(refusal.message, "text/plain; charset=utf-8", status=refusal.status)
    return render(request, "panel/refused.html", {"refusal": refusal}, status=refusal.status)

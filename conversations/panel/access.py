"""Who may open a page of the panel, and for which tenant."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, cast
from zoneinfo import ZoneInfo

from django.contrib.auth.views import redirect_to_login
from django.db import models
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.cache import add_never_cache_headers
from django.utils.translation import gettext as _
from django_htmx.middleware import HtmxDetails

from conversations.db.prepared import Prepared, Slot
from conversations.models import Membership, Tenant, User
from conversations.panel.locale import zone_named
from conversations.panel.wording import refusal_message
from conversations.services.common.actors import Actor
from conversations.services.common.refusals import Forbidden, Refusal

USER_HEADER = "X-Panel-User"  # Scripts name the user that their page was drawn for.

_membership = Prepared(
    lambda: Membership.objects.filter(
        user_id=Slot("user", models.BigIntegerField), tenant__slug=Slot("company")
    ).select_related("tenant")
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
        def guarded(plain: HttpRequest, company: str, **kwargs: Any) -> HttpResponseBase:
            request = cast(PanelRequest, plain)
            if not _is_signed_in(request):
                return HttpResponse(status=401) if request.htmx else redirect_to_login(plain.get_full_path())
            try:
                _enter_tenant(request, company)
                with timezone.override(_zone(request)):
                    if request.role not in Membership.Role.at_least(role):
                        raise Forbidden(_("Your role does not allow this. Ask an admin."))
                    response = view(request, **kwargs)
            except Refusal as refusal:
                response = refused(request, refusal)
            if "Cache-Control" not in response:
                add_never_cache_headers(response)
            return response

        return guarded

    return decorate


def _is_signed_in(request: PanelRequest) -> bool:
    """Someone else may have signed in from another tab, and this page's work is not theirs."""
    return request.user.is_authenticated and request.headers.get(USER_HEADER) in (None, str(request.user.pk))


def _enter_tenant(request: PanelRequest, company: str) -> None:
    user = request.user
    if user.is_superuser and (tenant := Tenant.objects.filter(slug=company).first()):
        request.tenant, request.role = tenant, Membership.Role.ADMIN.value
    elif found := _membership.objects(user=user.pk, company=company):
        request.tenant, request.role = found[0].tenant, found[0].role
    else:
        raise Forbidden(_("You do not belong to this company."))
    request.actor = Actor(request.tenant.id, user=user)


def redirect_to(request: PanelRequest, name: str, *args: Any) -> HttpResponse:
    """To a page of the same company."""
    return redirect(f"panel:{name}", request.tenant.slug, *args)


def _zone(request: PanelRequest) -> ZoneInfo | None:
    return zone_named(request.user.time_zone) or zone_named(request.tenant.time_zone)


def refused(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    if cast(PanelRequest, request).htmx:  # shell.js shows it as a toast
        return HttpResponse(refusal_message(refusal), "text/plain; charset=utf-8", status=refusal.status)
    return render(request, "panel/refused.html", {"words": refusal_message(refusal)}, status=refusal.status)

from typing import Any
from urllib.parse import unquote

from django.contrib import admin
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from conversations.admin import overview, submissions
from conversations.admin.scope import changed_tenant_ids, tenants_of, user_of
from conversations.services.events.emit import redraw_panels
from conversations.services.numbers.time_zones import TIME_ZONES

# The menu: each group's models, with an icon from lucide.dev. Any other model joins the last group.
MENU = (
    (
        "WhatsApp",
        {"whatsappaccount": "phone", "template": "layout-template", "unappliedwebhook": "mail-warning"},
    ),
    (
        _("Team"),
        {"membership": "users", "invitation": "mail", "savedreply": "message-square-text", "label": "tag"},
    ),
    (_("Programs"), {"apikey": "key-round", "eventendpoint": "webhook", "eventdelivery": "send"}),
    (_("Operator"), {"metaapp": "app-window", "user": "user-cog"}),
    (
        _("Company"),
        {"tenant": "building-2", "customer": "contact", "pricerate": "coins", "auditentry": "scroll-text"},
    ),
)
# allauth has the password pages, and no model has a page outside the admin.
LEFT_OUT = ("password_change", "password_change_done", "view_on_site")


class Site(admin.AdminSite):
    """Apart from Django's default site, so that no library adds a model that knows nothing of tenants."""

    site_header = site_title = "Summit Notify"

    def __init__(self) -> None:
        super().__init__()
        self.disable_action("delete_selected")

    def get_urls(self) -> list[Any]:
        return [url for url in super().get_urls() if getattr(url, "name", "") not in LEFT_OUT]

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        context = super().each_context(request)
        if not context["has_permission"]:
            return context
        pages = {
            model["object_name"].lower(): model
            for app in context["available_apps"]
            for model in app["models"]
        }
        menu = [
            (title, [{**pages.pop(name), "icon": icon} for name, icon in icons.items() if name in pages])
            for title, icons in MENU
        ]
        menu[-1][1].extend({**page, "icon": "table"} for page in pages.values())
        return {**context, "menu": [group for group in menu if group[1]]}

    def admin_view(self, view: Any, cacheable: bool = False) -> Any:
        def prepared(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
            if "\0" in unquote(request.get_full_path()):  # PostgreSQL would refuse the query.
                raise BadRequest("The address holds a NUL character.")
            # The locale middleware has set a user's own zone, and ends ours with the request.
            if self.has_permission(request) and not user_of(request).time_zone:
                zone = tenants_of(request).order_by("created_at").values_list("time_zone", flat=True).first()
                timezone.activate(zone if zone in TIME_ZONES else "UTC")
            try:
                return submissions.handle_once(request, lambda: view(request, *args, **kwargs))
            finally:  # Open inboxes show a tenant's labels, people, numbers and settings.
                for tenant_id in changed_tenant_ids(request):
                    redraw_panels(tenant_id)

        return super().admin_view(prepared, cacheable)

    def index(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return super().index(request, {"title": _("Overview"), **overview.context(request)})

    def app_index(self, request: HttpRequest, app_label: str, extra_context: Any = None) -> Any:
        return redirect("admin:index")


site = Site()

from datetime import datetime
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import admin
from django.db.models import Prefetch, QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from conversations.admin.base import TenantAdmin, register
from conversations.admin.fields import Checkboxes, MomentField, ago, badge, code, tenant_field
from conversations.admin.filters import choice_filter
from conversations.admin.pages import posted
from conversations.admin.scope import user_of, within_reach
from conversations.admin.snapshots import Facts
from conversations.models import Event, EventDelivery, EventEndpoint, Tenant
from conversations.services.common.actors import Actor
from conversations.services.common.refusals import Refusal
from conversations.services.events import endpoints
from conversations.stored_errors import translated

STATES = {
    "pending": (_("Pending"), "warning"),
    "delivered": (_("Delivered"), "success"),
    "failed": (_("Failed"), "danger"),
}


class EndpointForm(forms.ModelForm[EventEndpoint]):
    types = Checkboxes(
        label=_("Events"),
        choices=[(kind, kind) for kind in Event.Type.values],
        required=False,
        help_text=_("Choose none to get them all."),
    )

    class Meta:
        model = EventEndpoint
        fields = ("url", "description", "types")

    def clean_url(self) -> str:
        try:
            endpoints.check_url(self.cleaned_data["url"])
        except Refusal as refusal:
            raise forms.ValidationError(refusal.message) from None
        return self.cleaned_data["url"]


class ReplayForm(forms.Form):
    since = MomentField(
        label=_("Since"),
        required=False,
        help_text=_("Every event from then on is posted again. Leave it empty for only those not delivered."),
    )


@register(EventEndpoint)
class EndpointAdmin(TenantAdmin[EventEndpoint]):
    purpose = _("URLs of yours that we post events to, such as each message that arrives.")
    add_words = _("Add an endpoint")
    row_pages = ("replay",)
    form = EndpointForm
    list_display = ("url", "description", "state")
    search_fields = ("url", "description")
    ordering = ("-id",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[EventEndpoint]:
        return endpoints.with_failures(super().get_queryset(request))

    @admin.display(description=_("status"))
    def state(self, endpoint: Any) -> str:
        if endpoint.failing_since:
            return badge(_("Failing"), "danger")
        return badge(_("Missed events"), "danger") if endpoint.last_failed else badge(_("Active"), "success")

    def tools(self, request: HttpRequest, row: EventEndpoint) -> list[tuple[Any, str]]:
        deliveries = f"{reverse('admin:conversations_eventdelivery_changelist')}?to={row.id}"
        return [(_("Deliveries"), deliveries), (_("Replay"), self.url("replay", row))]

    def row_context(self, request: HttpRequest, row: EventEndpoint) -> dict[str, Any]:
        failure = {_("Began to fail"): ago(row.failing_since), _("Last error"): translated(row.last_error)}
        return {
            "missed": row.deliveries.filter(status=EventDelivery.Status.FAILED).count(),
            "facts": {_("Status"): self.state(row), **(failure if row.failing_since else {})},
        }

    def decisive_facts(self, row: EventEndpoint) -> Facts:
        return {"URL": row.url, _("Events"): ", ".join(row.types) or _("All events")}

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        def add(tenant: Tenant, **fields: Any) -> HttpResponse:
            endpoint = endpoints.register_endpoint(Actor(tenant.id, user=user_of(request)), **fields)
            snippets = {_("Signing secret (Standard Webhooks)"): endpoint.secret}
            if_lost = _(
                "Its secret cannot be shown again. If you did not copy it, delete it and add it again."
            )
            return self.show_secret(
                request, endpoint, snippets, title=_("Your new endpoint"), if_lost=if_lost
            )

        form = EndpointForm(posted(request))
        form.fields = {"tenant": tenant_field(request), **form.fields}
        return self.ask(request, form, add, title=self.add_words)

    def replay(self, request: HttpRequest, endpoint: EventEndpoint) -> HttpResponse:
        def replay(since: datetime | None) -> HttpResponse:
            actor = Actor(endpoint.tenant_id, user=user_of(request))
            count = endpoints.replay_events(actor, endpoint.id, since=since)
            return self.done(request, _("Events to be posted again: %d.") % count, endpoint)

        form, facts = ReplayForm(posted(request)), self.decisive_facts(endpoint)
        return self.ask(request, form, replay, facts=facts, original=endpoint, title=_("Replay"))


class EndpointFilter(admin.SimpleListFilter):
    title = _("event endpoint")
    parameter_name = "to"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [
            (str(row.id), str(row)) for row in within_reach(request, EventEndpoint.objects.order_by("id"))
        ]

    def queryset(self, request: HttpRequest, queryset: QuerySet[EventDelivery]) -> QuerySet[EventDelivery]:
        if not (chosen := self.value()):
            return queryset
        return (
            queryset.filter(endpoint=UUID(chosen)) if chosen in dict(self.lookup_choices) else queryset.none()
        )


@register(EventDelivery)
class DeliveryAdmin(TenantAdmin[EventDelivery]):
    purpose = _("Each event's way to each endpoint. One that fails is tried again for 3 days.")
    tenant_path = "endpoint__tenant"
    allows = ()
    list_display = ("time", "kind", "to", "state", "attempts", "last_failure")
    list_display_links = None
    list_select_related = ("endpoint",)
    list_filter = (
        EndpointFilter,
        choice_filter("status", _("status"), {status: state[0] for status, state in STATES.items()}),
    )
    fields = list_display
    ordering = ("-id",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[EventDelivery]:
        """A join would read the events of rows that are not on the page."""
        events = Event.objects.only("type", "created_at")
        return super().get_queryset(request).prefetch_related(Prefetch("event", events))

    @admin.display(description=_("time"))
    def time(self, delivery: EventDelivery) -> datetime:
        return delivery.event.created_at

    @admin.display(description=_("Event"))
    def kind(self, delivery: EventDelivery) -> str:
        return code(delivery.event.type)

    @admin.display(description=_("event endpoint"))
    def to(self, delivery: EventDelivery) -> str:
        return str(delivery.endpoint)

    @admin.display(description=_("status"))
    def state(self, delivery: EventDelivery) -> str:
        return badge(*STATES[delivery.status])

    @admin.display(description=_("Attempts"))
    def attempts(self, delivery: EventDelivery) -> int:
        return delivery.attempt_count

    @admin.display(description=_("Last error"))
    def last_failure(self, delivery: EventDelivery) -> str:
        return translated(delivery.last_error)

from datetime import timedelta
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _

from conversations import clock
from conversations.admin.base import TenantAdmin, register
from conversations.admin.scope import sees_several_tenants, user_of
from conversations.models import Message, Tenant
from conversations.models.tenants import MIN_RETENTION_DAYS
from conversations.services.common.phones import is_country
from conversations.services.numbers.time_zones import TIME_ZONES, likely_zone
from conversations.text import fold


class TenantForm(forms.ModelForm[Tenant]):
    time_zone = forms.ChoiceField(
        label=_("Time zone"),
        choices=[("", _("That of the country")), *((zone, zone) for zone in TIME_ZONES)],
        required=False,
    )
    # It holds the number of days that was confirmed, so it confirms no other.
    confirmed_days = forms.IntegerField(required=False, widget=forms.HiddenInput)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance._state.adding:
            self.initial["time_zone"] = ""

    def clean(self) -> None:
        super().clean()
        days, before = self.cleaned_data.get("retention_days"), self.instance.retention_days
        is_shorter = days and not self.instance._state.adding and (before is None or days < before)
        if days and is_shorter and days >= MIN_RETENTION_DAYS:
            self._require_confirmation(days)

    def _require_confirmation(self, days: int) -> None:
        old = Message.objects.filter(tenant=self.instance, occurred_at__lt=clock.now() - timedelta(days=days))
        words = _("Delete for good all that is older than %(days)d days. Messages that go now: %(count)d.")
        self["confirmed_days"].label = words % {"days": days, "count": old.count()}
        is_confirmed = self.cleaned_data.get("confirmed_days") == days
        box = forms.CheckboxInput({"value": days}, check_test=lambda _posted: is_confirmed)
        self.fields["confirmed_days"].widget = box
        if not is_confirmed:
            self.add_error("confirmed_days", _("Tick this box and save again, or change the number of days."))

    def clean_time_zone(self) -> str:
        return self.cleaned_data["time_zone"] or likely_zone(self.cleaned_data.get("country", ""))

    def clean_country(self) -> str:
        country = self.cleaned_data["country"].upper()
        if country and not is_country(country):
            raise forms.ValidationError(_("Write a country code such as EC, MX or BR."))
        return country

    def clean_start_words(self) -> str:
        stop, start = (
            {fold(word).strip() for word in self.cleaned_data.get(name, "").split(",")}
            for name in ("stop_words", "start_words")
        )
        if (stop & start) - {""}:
            raise forms.ValidationError(_("A word cannot both stop and start."))
        return self.cleaned_data["start_words"]


@register(Tenant)
class TenantSettingsAdmin(TenantAdmin[Tenant]):
    purpose = _("Each company has its own numbers, people, keys and settings, and sees no other's.")
    tenant_path = "id"
    form = TenantForm
    list_display = ("name", "slug", "country", "time_zone")
    search_fields = ("name", "slug")
    ordering = ("name",)
    allows = ("add", "change")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return super().has_add_permission(request) and user_of(request).is_superuser

    def get_readonly_fields(self, request: HttpRequest, obj: Tenant | None = None) -> tuple[str, ...]:
        return ("slug",) if obj else ()

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        if sees_several_tenants(request):
            return super().changelist_view(request, extra_context)
        return redirect(self.url("change", self.get_queryset(request).get()))

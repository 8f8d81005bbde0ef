from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _

from conversations.admin.base import TenantAdmin, register
from conversations.admin.scope import sees_several_tenants, user_of
from conversations.admin.site import TIME_ZONES
from conversations.models import Tenant
from conversations.services.phones import is_country
from conversations.text import fold


class TenantForm(forms.ModelForm[Tenant]):
    time_zone = forms.ChoiceField(label=_("Time zone"), choices=[(z, z) for z in TIME_ZONES], initial="UTC")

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

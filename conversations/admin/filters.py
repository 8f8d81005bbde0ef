from collections.abc import Mapping
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from conversations.admin.scope import tenants_of


def choice_filter(field: str, label: Any, options: Mapping[str, Any]) -> type[admin.SimpleListFilter]:
    """Over fixed options. Django would read the whole table to find a column's values."""

    class ChoiceFilter(admin.SimpleListFilter):
        title = label
        parameter_name = field

        def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
            return list(options.items())

        def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
            return queryset.filter(**{field: self.value()}) if self.value() else queryset

    return ChoiceFilter


class TenantFilter(admin.SimpleListFilter):
    title = _("company")
    parameter_name = "tenant"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        self.tenant_path = model_admin.tenant_path
        return list(tenants_of(request).values_list("slug", "name"))

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if not self.value():
            return queryset
        tenant = tenants_of(request).filter(slug=self.value()).first()
        return queryset.filter(**{self.tenant_path: tenant.id}) if tenant else queryset.none()

"""What every page of the admin shares: a tenant's admin sees and chooses only that tenant's rows."""

from functools import cached_property, partial
from operator import attrgetter
from typing import Any, TypeVar, cast
from uuid import UUID

from django.contrib import admin
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.core.exceptions import BadRequest, ValidationError
from django.core.paginator import Paginator
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _

from conversations.admin.editing import EditingAdmin
from conversations.admin.fields import tenant_field
from conversations.admin.filters import TenantFilter
from conversations.admin.scope import sees_several_tenants, user_of, within_reach
from conversations.admin.site import site
from conversations.models import Tenant

M = TypeVar("M", bound=Model)
MOST_COUNTED = 10_000

register = partial(admin.register, site=site)


class CappedPaginator(Paginator[Any]):
    """Counting a whole table would cost more than showing its page. Filters and search reach the rest."""

    @cached_property
    def count(self) -> int:
        return cast(QuerySet[Any], self.object_list).order_by().values("pk")[:MOST_COUNTED].count()

    @property
    def is_capped(self) -> bool:
        return self.count == MOST_COUNTED


class TenantAdmin(EditingAdmin[M]):
    """Register a subclass with this module's `register`. The tenant's column and filter add themselves."""

    tenant_path = "tenant"  # The look-up from a row to its tenant
    allows: tuple[str, ...] = ("add", "change", "delete")  # Besides viewing
    purpose: Any = ""  # A sentence under the list's title
    add_words: Any = _("Add")

    paginator = CappedPaginator
    list_per_page = 50
    list_max_show_all = 0
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER

    # Who sees what

    def get_queryset(self, request: HttpRequest) -> QuerySet[M]:
        return within_reach(request, super().get_queryset(request), self.tenant_path)

    def has_module_permission(self, request: HttpRequest) -> bool:
        return self.has_view_permission(request)

    def has_view_permission(self, request: HttpRequest, obj: M | None = None) -> bool:
        return self.admin_site.has_permission(request)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return "add" in self.allows and self.has_view_permission(request)

    def has_change_permission(self, request: HttpRequest, obj: M | None = None) -> bool:
        return "change" in self.allows and self.has_view_permission(request, obj)

    def has_delete_permission(self, request: HttpRequest, obj: M | None = None) -> bool:
        return "delete" in self.allows and self.has_view_permission(request, obj)

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """Django allows a look-up on any column, by which a hash could be read letter by letter."""
        offered = [item[0] if isinstance(item, tuple) else item for item in self.list_filter]
        names = [getattr(item, "parameter_name", item) for item in (*offered, TenantFilter)]
        return lookup in names or (lookup.removesuffix("__exact") in offered)

    def tenant_id_of(self, row: M) -> UUID | None:
        found = self.tenant_of(row)
        return getattr(found, "id", found)

    # Lists

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return super().changelist_view(
            request, {"title": capfirst(self.opts.verbose_name_plural), **(extra_context or {})}
        )

    def get_list_display(self, request: HttpRequest) -> Any:
        return (*self.list_display, "tenant_of") if self._names_tenants(request) else self.list_display

    @admin.display(description=_("company"))
    def tenant_of(self, row: M) -> Any:
        return attrgetter(self.tenant_path.replace("__", "."))(row)

    def response_action(self, request: HttpRequest, queryset: QuerySet[M]) -> Any:
        try:
            queryset.filter(pk__in=request.POST.getlist(ACTION_CHECKBOX_NAME))
        except (ValidationError, ValueError):
            raise BadRequest("A chosen id is malformed.") from None
        return super().response_action(request, queryset)

    def get_list_filter(self, request: HttpRequest) -> Any:
        return (TenantFilter, *self.list_filter) if self._names_tenants(request) else self.list_filter

    def get_list_select_related(self, request: HttpRequest) -> Any:
        own = self.list_select_related if isinstance(self.list_select_related, list | tuple) else ()
        return (*own, self.tenant_path) if self._names_tenants(request) else own

    def _names_tenants(self, request: HttpRequest) -> bool:
        return self.tenant_path.endswith("tenant") and sees_several_tenants(request)

    # Forms

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.related_model is Tenant:
            return tenant_field(request)
        if db_field.is_relation:
            kwargs["queryset"] = self.admin_site.get_model_admin(db_field.related_model).get_queryset(request)
        return db_field.formfield(**kwargs)

    def get_form(
        self, request: HttpRequest, obj: M | None = None, change: bool = False, **kwargs: Any
    ) -> Any:
        form = super().get_form(request, obj, change, **kwargs)
        if obj and "tenant" in form.base_fields:  # Not read-only, which would skip its unique constraints
            form.base_fields["tenant"].disabled = True
        return form

    def page_context(self, request: HttpRequest, row: M | None) -> dict[str, Any]:
        if row:
            return {"title": str(row), "tools": self.tools(request, row), **self.row_context(request, row)}
        return {} if self.add_words is TenantAdmin.add_words else {"title": self.add_words}

    def tools(self, request: HttpRequest, row: M) -> list[tuple[Any, str]]:
        """The buttons at the top of a row's page: words and URL."""
        return []

    def row_context(self, request: HttpRequest, row: M) -> dict[str, Any]:
        return {}


class OperatorAdmin(TenantAdmin[M]):
    """For rows that several tenants share."""

    tenant_path = ""

    def has_view_permission(self, request: HttpRequest, obj: M | None = None) -> bool:
        return super().has_view_permission(request) and user_of(request).is_superuser

    def get_queryset(self, request: HttpRequest) -> QuerySet[M]:
        return (
            super().get_queryset(request)
            if user_of(request).is_superuser
            else self.model._default_manager.none()
        )

    def tenant_id_of(self, row: M) -> None:
        return None

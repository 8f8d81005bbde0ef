from django.http import HttpRequest

from conversations.admin.base import TenantAdmin, register
from conversations.models import Template


@register(Template)
class TemplateAdmin(TenantAdmin[Template]):
    list_display = ("name", "language", "status", "category", "tenant", "id")
    list_filter = ("status", "category")
    search_fields = ("name",)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Template | None = None) -> bool:
        return False

from django.contrib import admin
from django.http import HttpRequest

from conversations.models import Template


@admin.register(Template)
class TemplateAdmin(admin.ModelAdmin[Template]):
    list_display = ("name", "language", "status", "category", "tenant", "id")
    list_filter = ("status", "category")
    search_fields = ("name",)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Template | None = None) -> bool:
        return False

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from conversations.admin.base import TenantAdmin, register
from conversations.models import ApiKey
from conversations.services.api_keys import issue_key, revoke_key


@register(ApiKey)
class ApiKeyAdmin(TenantAdmin[ApiKey]):
    list_display = ("name", "prefix", "tenant", "last_used_at", "revoked_at")
    fields = ("tenant", "name", "expires_at")
    actions = ("revoke",)

    def get_readonly_fields(self, request: HttpRequest, obj: ApiKey | None = None) -> tuple[str, ...]:
        return ("tenant",) if obj else ()

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        if change:
            return obj.save(update_fields=form.changed_data)
        key, obj.secret = issue_key(obj.tenant, name=obj.name, expires_at=obj.expires_at)
        obj.id = key.id
        return None

    def response_add(
        self, request: HttpRequest, obj: Any, post_url_continue: str | None = None
    ) -> HttpResponse:
        context = {**self.admin_site.each_context(request), "title": "Your new key", "secret": obj.secret}
        return TemplateResponse(request, "admin/new_api_key.html", context)

    @admin.action(description="Revoke")
    def revoke(self, request: HttpRequest, keys: QuerySet[ApiKey]) -> None:
        for key in keys:
            revoke_key(key)

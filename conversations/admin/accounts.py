from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest

from conversations.admin.base import TenantAdmin, register
from conversations.models import WhatsAppAccount
from conversations.services.template_sync import sync_templates
from conversations.whatsapp.client import MetaError


@register(WhatsAppAccount)
class AccountAdmin(TenantAdmin[WhatsAppAccount]):
    list_display = ("__str__", "tenant", "throughput", "pause_reason", "last_webhook_at")
    readonly_fields = ("tenant", "phone_number_id", "waba_id", "app", "pause_reason", "templates_synced_at")
    fields = (*readonly_fields, "throughput")
    actions = ("sync",)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    @admin.action(description="Sync templates from Meta")
    def sync(self, request: HttpRequest, accounts: QuerySet[WhatsAppAccount]) -> None:
        for account in accounts:
            try:
                messages.success(request, f"{account}: {sync_templates(account)} templates.")
            except MetaError as error:
                messages.error(request, f"{account}: {error}")

from typing import Any
from uuid import UUID

from django.apps import apps
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _

from conversations.admin.base import TenantAdmin, register
from conversations.models import AuditEntry, Conversation


class AboutFilter(admin.SimpleListFilter):
    """A kind of row (`apikey`), or one row (`apikey:ID`), which is its history."""

    title = _("subject")
    parameter_name = "about"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        audited = ("apikey", "whatsappaccount", "template", "membership", "user", "tenant", "customer")
        return [(name, _kind(name)) for name in audited]

    def queryset(self, request: HttpRequest, queryset: QuerySet[AuditEntry]) -> QuerySet[AuditEntry]:
        kind, _colon, row_id = (self.value() or "").partition(":")
        if kind == "customer":
            # Their entries name the conversation, whose id outlives a merge.
            entries = queryset.filter(target_type="conversation")
            return entries.filter(target_id__in=_conversation_ids(row_id)) if row_id else entries
        return queryset.filter(**{k: v for k, v in (("target_type", kind), ("target_id", row_id)) if v})


@register(AuditEntry)
class AuditAdmin(TenantAdmin[AuditEntry]):
    allows = ()
    purpose = _("Who signed in, and who changed, exported or erased what.")
    list_display = ("at", "who", "action", "subject", "detail")
    list_display_links = None
    list_filter = ("action", AboutFilter)
    search_fields = ("actor", "target_name")
    fields = list_display
    ordering = ("-id",)
    sortable_by = ()

    @admin.display(description=_("who"))
    def who(self, entry: AuditEntry) -> str:
        return entry.actor or str(_("Command line"))

    @admin.display(description=_("subject"))
    def subject(self, entry: AuditEntry) -> str:
        return f"{_kind(entry.target_type)}: {entry.target_name}" if entry.target_type else ""


def _conversation_ids(customer_id: str) -> list[str]:
    try:
        found = Conversation.objects.filter(customer=UUID(customer_id)).values_list("id", "merged__id")
    except ValueError:
        return []
    return [str(each) for pair in found for each in pair if each]


def _kind(model_name: str) -> str:
    model = apps.all_models["conversations"].get("customer" if model_name == "conversation" else model_name)
    return str(capfirst(model._meta.verbose_name)) if model else model_name

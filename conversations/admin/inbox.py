from django.contrib import admin
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _

from conversations.admin.base import TenantAdmin, register
from conversations.admin.snapshots import Facts
from conversations.models import Label, SavedReply


@register(SavedReply)
class SavedReplyAdmin(TenantAdmin[SavedReply]):
    purpose = _("Staff insert one by typing / and its shortcut.")
    list_display = ("shortcut", "beginning")
    search_fields = ("shortcut", "text")
    ordering = ("shortcut", "id")
    actions = ("delete_selected",)

    @admin.display(description=_("text"))
    def beginning(self, reply: SavedReply) -> str:
        return Truncator(reply.text).chars(120)

    def decisive_facts(self, row: SavedReply) -> Facts:
        return {_("Name"): row, _("Text"): row.text}


@register(Label)
class LabelAdmin(TenantAdmin[Label]):
    purpose = _("Staff put labels on conversations, and filter by them.")
    list_display = search_fields = ("name",)
    ordering = ("name", "id")
    actions = ("delete_selected",)

import json
from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _

from conversations.admin.base import TenantAdmin, register
from conversations.models import UnappliedWebhook
from conversations.services.common import audit
from conversations.services.numbers import webhook_queue
from conversations.stored_errors import translated
from conversations.text import load_json

MOST_SHOWN = 20_000  # characters
MOST_REPLAYED = 1000


@register(UnappliedWebhook)
class UnappliedWebhookAdmin(TenantAdmin[UnappliedWebhook]):
    purpose = _("What Meta sent and could not be applied. Mend the cause, then replay it.")
    allows = ("delete",)
    row_pages = ("replay",)
    list_display = ("received_at", "why")
    fields = readonly_fields = list_display
    ordering = ("-id",)
    sortable_by = ()
    actions = ("replay_selected", "delete_selected")

    def get_queryset(self, request: HttpRequest) -> QuerySet[UnappliedWebhook]:
        return super().get_queryset(request).defer("body")

    @admin.display(description=_("reason"))
    def why(self, kept: UnappliedWebhook) -> str:
        return translated(kept.reason)

    def tools(self, request: HttpRequest, row: UnappliedWebhook) -> list[tuple[Any, str]]:
        return [(_("Replay"), self.url("replay", row))]

    def row_context(self, request: HttpRequest, row: UnappliedWebhook) -> dict[str, Any]:
        body = bytes(row.body)
        try:
            text = json.dumps(load_json(body), indent=2, ensure_ascii=False)
        except ValueError:
            text = body.decode(errors="replace")
        return {"body": text[:MOST_SHOWN]}

    def replay(self, request: HttpRequest, kept: UnappliedWebhook) -> HttpResponse:
        def replay() -> HttpResponse:
            self.replay_selected(request, self.get_queryset(request).filter(id=kept.id))
            return redirect(self.url("changelist"))

        return self.confirm(request, kept, replay, _("Replay"), _("Nothing is applied twice."))

    @admin.action(description=_("Replay"))
    def replay_selected(self, request: HttpRequest, chosen: QuerySet[UnappliedWebhook]) -> None:
        batch = list(chosen.order_by("id")[:MOST_REPLAYED])
        for kept in batch:
            webhook_queue.replay(kept)
            self.record(request, audit.Action.REPLAYED, kept)
        words = _("Replayed: %(count)d (at most %(most)d at a time). Any that fail again come back here.")
        messages.success(request, words % {"count": len(batch), "most": MOST_REPLAYED})

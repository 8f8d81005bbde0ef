"""The audit trail takes the place of Django's log, which knows no tenant."""

from typing import Any, TypeVar
from uuid import UUID

from django.db.models import Model
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import urlencode

from conversations.admin.pages import PagesAdmin
from conversations.admin.scope import changed_tenant_ids, user_of
from conversations.services.common import audit

M = TypeVar("M", bound=Model)


class AuditedAdmin(PagesAdmin[M]):
    def tenant_id_of(self, row: M) -> UUID | None:
        raise NotImplementedError

    def record(self, request: HttpRequest, action: str, row: M, detail: str = "") -> None:
        tenant_id = self.tenant_id_of(row)
        audit.record(action, tenant_id=tenant_id, by=user_of(request), target=row, detail=detail)
        if tenant_id:
            changed_tenant_ids(request).add(tenant_id)

    def construct_change_message(
        self, request: HttpRequest, form: Any, formsets: Any, add: bool = False
    ) -> Any:
        return "" if add else ", ".join(form.changed_data)

    def log_addition(self, request: HttpRequest, obj: M, message: Any) -> Any:
        self.record(request, audit.Action.ADDED, obj, message)

    def log_change(self, request: HttpRequest, obj: M, message: Any) -> Any:
        if message:
            self.record(request, audit.Action.CHANGED, obj, message)

    def history_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        def history(request: HttpRequest, row: M) -> HttpResponse:
            about = {"about": f"{self.opts.model_name}:{row.pk}"}
            return redirect(f"{reverse('admin:conversations_auditentry_changelist')}?{urlencode(about)}")

        return self.on_row(history, request, object_id)

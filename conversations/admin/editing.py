"""Django's forms for changing and deleting a row, which here refuse a stale page."""

from functools import partial
from typing import Any, TypeVar

from django.contrib import admin
from django.core.exceptions import NON_FIELD_ERRORS, PermissionDenied
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from conversations.admin.snapshots import Snapshot
from conversations.admin.trail import AuditedAdmin
from conversations.db.changes import transaction
from conversations.services.common.audit import Action

M = TypeVar("M", bound=Model)

# Django's own text would list the constraint's columns by their names in the code.
ALREADY_EXISTS = {NON_FIELD_ERRORS: {"unique_together": _("One like this already exists.")}}


class EditingAdmin(AuditedAdmin[M]):
    delete_title: Any = _("Delete")
    delete_words: Any = _("It cannot be undone.")

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        def save(request: HttpRequest, row: M) -> HttpResponse:
            with transaction():  # Of two admins who save at once, the second must see what the first did.
                list(type(row)._base_manager.select_for_update(no_key=True).filter(pk=row.pk).values("pk"))
                return self.changeform_view(request, object_id, form_url, extra_context)

        if request.method == "POST":
            return self.on_row(save, request, object_id)
        return super().change_view(request, object_id, form_url, extra_context)

    def get_form(
        self, request: HttpRequest, obj: M | None = None, change: bool = False, **kwargs: Any
    ) -> Any:
        plain: Any = super().get_form(request, obj, change, error_messages=ALREADY_EXISTS, **kwargs)

        class FormWithSnapshot(plain):
            def __init__(self, data: Any = None, files: Any = None, **options: Any) -> None:
                self.snapshot = Snapshot(data, {}, plain(**options) if obj else None)
                super().__init__(self.snapshot.data, files, **options)

            def clean(self) -> Any:
                self.snapshot.refuse_if_stale(self)
                return super().clean()

        return FormWithSnapshot

    def save_model(self, request: HttpRequest, obj: M, form: Any, change: bool) -> None:
        """Only what was edited: a worker may have changed the rest since the row was read."""
        edited = [field.name for field in self.opts.fields if field.name in form.changed_data]
        obj.save(update_fields=edited if change else None)

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> Any:
        form, row = context["adminform"].form, context["original"]
        if row and form.errors:
            row.refresh_from_db()  # Validation has written the refused values into it.
        context |= {"snapshot": form.snapshot, **self.page_context(request, row)}
        return super().render_change_form(request, context, *args, **kwargs)

    def page_context(self, request: HttpRequest, row: M | None) -> dict[str, Any]:
        raise NotImplementedError

    def delete_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        def page(request: HttpRequest, row: M) -> HttpResponse:
            if not self.has_delete_permission(request, row):
                raise PermissionDenied
            delete = partial(self._delete, request, [row])
            return self.confirm(request, row, delete, self.delete_title, self.delete_words, danger=True)

        return self.on_row(page, request, object_id)

    @admin.action(description=_("Delete"), permissions=["delete"])
    def delete_selected(self, request: HttpRequest, queryset: QuerySet[M]) -> HttpResponse:
        rows = list(queryset)
        delete = partial(self._delete, request, rows)
        return self.confirm_selected(request, rows, delete, self.delete_title, self.delete_words)

    def _delete(self, request: HttpRequest, rows: list[M]) -> HttpResponse:
        for row in rows:
            with transaction():
                self.record(request, Action.DELETED, row)
                self.delete_model(request, row)
        return self.done(request, _("Removed: %s.") % (rows[0] if len(rows) == 1 else len(rows)))

"""Pages of our own beside Django's: those about one row, forms that call a service, and confirmations."""

from collections.abc import Callable
from typing import Any, TypeVar

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import Model
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse

from conversations.services.refusals import Refusal

M = TypeVar("M", bound=Model)


def posted(request: HttpRequest) -> Any:
    """A form's data. Even an empty POST binds it, as a page that only asks to confirm has no fields."""
    return request.POST if request.method == "POST" else None


class PagesAdmin(admin.ModelAdmin[M]):
    # Methods `(request, row)`, each served at <id>/<name>/ and named admin:conversations_<model>_<name>.
    row_pages: tuple[str, ...] = ()

    def get_urls(self) -> list[URLPattern]:
        prefix = f"{self.opts.app_label}_{self.opts.model_name}"
        pages = [
            path(f"<object_id>/{name}/", self._on_row(getattr(self, name)), name=f"{prefix}_{name}")
            for name in self.row_pages
        ]
        return pages + super().get_urls()

    def _on_row(self, page: Callable[[HttpRequest, M], HttpResponse]) -> Any:
        return self.admin_site.admin_view(
            lambda request, object_id: page(request, self.row(request, object_id))
        )

    def row(self, request: HttpRequest, object_id: str) -> M:
        if not self.has_view_permission(request):
            raise PermissionDenied
        if (found := self.get_object(request, object_id)) is None:
            raise Http404
        return found

    def url(self, page: str, row: M | None = None) -> str:
        return reverse(
            f"admin:{self.opts.app_label}_{self.opts.model_name}_{page}", args=[row.pk] if row else []
        )

    def render(self, request: HttpRequest, template: str, **context: Any) -> TemplateResponse:
        return TemplateResponse(
            request, template, {**self.admin_site.each_context(request), "opts": self.opts, **context}
        )

    def ask(
        self,
        request: HttpRequest,
        form: forms.BaseForm,
        act: Callable[..., HttpResponse],
        template: str = "admin/ask.html",
        **context: Any,
    ) -> HttpResponse:
        """A form whose cleaned data goes to `act`, outside any transaction, so that it may call Meta."""
        if form.is_valid():
            try:
                return act(**form.cleaned_data)
            except Refusal as refusal:
                form.add_error(refusal.field if refusal.field in form.fields else None, refusal.message)
        return self.render(request, template, form=form, **context)

    def confirm(
        self,
        request: HttpRequest,
        row: M,
        act: Callable[[], HttpResponse],
        title: Any,
        words: Any,
        **context: Any,
    ) -> HttpResponse:
        form = forms.Form(posted(request))
        return self.ask(request, form, act, original=row, title=title, words=words, **context)

    def done(self, request: HttpRequest, words: Any, row: M | None = None) -> HttpResponse:
        messages.success(request, words)
        return redirect(self.url("change", row) if row else self.url("changelist"))

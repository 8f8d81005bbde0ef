"""Pages of our own beside Django's: those about one row, forms that call a service, and confirmations."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.core.exceptions import PermissionDenied
from django.db.models import Model
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse
from django.utils.translation import gettext as _

from conversations.admin import submissions
from conversations.admin.snapshots import Facts, Snapshot, typed_texts
from conversations.services.common.refusals import Refusal

M = TypeVar("M", bound=Model)
MOST_NAMED = 50  # Rows that a confirmation lists


def posted(request: HttpRequest) -> Any:
    """A form's data. Even an empty POST binds it, as a page that only asks to confirm has no fields."""
    return request.POST if request.method == "POST" else None


def origin_of(request: HttpRequest) -> str:
    return settings.PUBLIC_URL or request.build_absolute_uri("/").rstrip("/")


class PagesAdmin(admin.ModelAdmin[M]):
    # Methods `(request, row)`, each served at <id>/<name>/ and named admin:conversations_<model>_<name>.
    row_pages: tuple[str, ...] = ()

    def get_urls(self) -> list[URLPattern]:
        prefix = f"{self.opts.app_label}_{self.opts.model_name}"
        pages = [
            path(
                f"<object_id>/{name}/",
                self.admin_site.admin_view(partial(self.on_row, getattr(self, name))),
                name=f"{prefix}_{name}",
            )
            for name in self.row_pages
        ]
        return pages + super().get_urls()

    def on_row(
        self, page: Callable[[HttpRequest, M], HttpResponse], request: HttpRequest, object_id: str
    ) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        if (row := self.get_object(request, object_id)) is not None:
            return page(request, row)
        typed = typed_texts(request.POST)
        response = self.render(request, "admin/gone.html", title=_("This is no longer here"), typed=typed)
        response.status_code = 404
        return response

    def decisive_facts(self, row: M) -> Facts:
        """What a confirmation states about a row. It is refused if any of this has changed since."""
        return {_("Name"): row}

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
        *,
        facts: Facts | None = None,
        snapshot: Snapshot | None = None,
        **context: Any,
    ) -> HttpResponse:
        """A form whose cleaned data goes to `act`, outside any transaction, so that it may call Meta.

        The page states `facts`, and the form is refused if they have changed. A form that is filled in from
        a row brings its own `snapshot`.
        """
        snapshot = snapshot or Snapshot(posted(request), facts or {})
        snapshot.refuse_if_stale(form)
        if form.is_valid():
            try:
                return act(**form.cleaned_data)
            except Refusal as refusal:
                form.add_error(refusal.field if refusal.field in form.fields else None, refusal.message)
        return self.render(request, template, form=form, facts=facts, snapshot=snapshot, **context)

    def confirm(
        self,
        request: HttpRequest,
        row: M,
        act: Callable[[], HttpResponse],
        title: Any,
        words: Any,
        **context: Any,
    ) -> HttpResponse:
        form, facts = forms.Form(posted(request)), self.decisive_facts(row)
        return self.ask(request, form, act, facts=facts, original=row, title=title, words=words, **context)

    def confirm_selected(
        self, request: HttpRequest, rows: Sequence[M], act: Callable[[], HttpResponse], title: Any, words: Any
    ) -> HttpResponse:
        """For a list's action. The confirmation posts the same selection back to the list."""
        data = request.POST if "post" in request.POST else None
        names = [str(row) for row in rows]
        snapshot = Snapshot(data, {_("Selected"): f"{len(names)}: {', '.join(names)}"})
        selection = {name: request.POST.getlist(name) for name in ("select_across", ACTION_CHECKBOX_NAME)}
        return self.ask(
            request,
            forms.Form(data),
            act,
            "admin/confirm_selected.html",
            snapshot=snapshot,
            selection={**selection, "action": [request.POST["action"]], "post": ["yes"]},
            names=names[:MOST_NAMED],
            count=len(names),
            title=title,
            words=words,
            danger=True,
        )

    def show_secret(
        self, request: HttpRequest, row: M, snippets: Mapping[Any, str], *, title: Any, if_lost: Any
    ) -> HttpResponse:
        """Not a redirect, as the secret would then have to be stored until the next request."""
        page = self.render(request, "admin/secret.html", title=title, original=row, snippets=snippets)
        return submissions.mark_as_done(page, url=self.url("change", row), advice=str(if_lost))

    def done(self, request: HttpRequest, words: Any, row: M | None = None) -> HttpResponse:
        messages.success(request, words)
        return redirect(self.url("change", row) if row else self.url("changelist"))

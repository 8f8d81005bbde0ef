from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import URLPattern, path
from django.utils.translation import gettext_lazy as _

from conversations.admin.accounts import quality_badge
from conversations.admin.base import TenantAdmin, register
from conversations.admin.fields import badge, code
from conversations.admin.filters import choice_filter
from conversations.admin.pages import posted
from conversations.admin.scope import any_out_of_reach, within_reach
from conversations.admin.snapshots import Facts, Snapshot
from conversations.admin.template_form import CATEGORIES, TemplateForm
from conversations.admin.template_samples import Sample
from conversations.models import Template, WhatsAppAccount
from conversations.services.common.audit import Action
from conversations.services.common.refusals import Refusal
from conversations.services.templates import authoring
from conversations.whatsapp import template_drafts
from conversations.whatsapp.template_drafts import Draft
from conversations.whatsapp.templates import Layout

STATES = {
    "APPROVED": (_("Approved"), "success"),
    "PENDING": (_("In review"), "info"),
    "REJECTED": (_("Rejected"), "danger"),
    "PAUSED": (_("Paused by Meta"), "warning"),
    "DISABLED": (_("Disabled"), "danger"),
    "DELETED": (_("Removed"), ""),
}
REASONS = {
    "INVALID_FORMAT": _(
        "Meta found a fault in its format, its variables or its examples, or it repeats another."
    ),
    "INCORRECT_CATEGORY": _("Its wording does not fit its category."),
    "TAG_CONTENT_MISMATCH": _("Its wording does not fit its category or its language."),
    "PROMOTIONAL": _("Its wording is promotional, so it belongs in marketing."),
    "ABUSIVE_CONTENT": _("Meta says that the template's content breaks its policy."),
    "SCAM": _("Meta took it for a scam."),
}


@register(Template)
class TemplateAdmin(TenantAdmin[Template]):
    purpose = _("The only messages that can be sent outside the 24-hour window. Meta reviews each one.")
    add_words = _("Write a template")
    allows = ("add",)
    row_pages = ("edit", "remove")
    list_display = ("name", "language", "state", "kind", "rating")
    list_filter = (
        choice_filter("status", _("status"), {status: state[0] for status, state in STATES.items()}),
        choice_filter("category", _("category"), CATEGORIES),
    )
    search_fields = ("name",)
    ordering = ("name", "language", "id")
    fields = ("name",)

    @admin.display(description=_("status"), ordering="status")
    def state(self, template: Template) -> str:
        return badge(*STATES.get(template.status, (template.status, "")))

    @admin.display(description=_("category"), ordering="category")
    def kind(self, template: Template) -> Any:
        return CATEGORIES.get(template.category, template.category)

    @admin.display(description=_("Quality"))
    def rating(self, template: Template) -> str:
        return quality_badge(template.quality)

    def tools(self, request: HttpRequest, row: Template) -> list[tuple[Any, str]]:
        if row.status == Template.DELETED or _is_shared(request, row):
            return []
        edit = [] if authoring.why_not_editable(row) else [(_("Edit"), self.url("edit", row))]
        return [*edit, (_("Delete"), self.url("remove", row))]

    def row_context(self, request: HttpRequest, row: Template) -> dict[str, Any]:
        values = [parameter.name for parameter in Layout(row.components, row.category).parameters]
        shared = _("Other companies share this WABA, so only the operator can edit or delete its templates.")
        return {
            **_bubble(_draft_of(row)),
            "rejection": row.rejection_detail or REASONS.get(row.rejection_reason, row.rejection_reason),
            "note": shared if _is_shared(request, row) else authoring.why_not_editable(row),
            "facts": {
                _("Status"): self.state(row),
                _("Category"): self.kind(row),
                _("Quality"): self.rating(row),
                _("Values, in order"): ", ".join(values),
                _("Id for programs"): code(row.id),
                _("WABA id"): row.waba_id,
            },
        }

    def decisive_facts(self, row: Template) -> Facts:
        return {_("Name"): row, _("Status"): _status_of(row), _("Message"): _draft_of(row).body}

    def get_urls(self) -> list[URLPattern]:
        pages = [
            path(
                f"{name}/",
                self.admin_site.admin_view(getattr(self, name)),
                name=f"conversations_template_{name}",
            )
            for name in ("preview", "sync")
        ]
        return pages + super().get_urls()

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        form = TemplateForm(posted(request), request.FILES or None, accounts=_numbers(request))
        return self._editor(request, form, None, title=self.add_words)

    def edit(self, request: HttpRequest, template: Template) -> HttpResponse:
        if _is_shared(request, template):
            raise PermissionDenied
        start = _draft_of(template)
        facts = {_("Status"): _status_of(template)}
        snapshot = Snapshot(posted(request), facts, TemplateForm(None, start=start))
        form = TemplateForm(snapshot.data, request.FILES or None, start=start)
        words = ""
        if template.status == Template.APPROVED:
            form.fields["category"].widget.choices = [(template.category, self.kind(template))]
            words = str(_("It cannot be sent until Meta approves it again. Meta allows one edit a day."))
        return self._editor(request, form, template, snapshot=snapshot, title=_("Edit"), words=words)

    def remove(self, request: HttpRequest, template: Template) -> HttpResponse:
        def delete() -> HttpResponse:
            authoring.delete(template)
            self.record(request, Action.DELETED, template)
            return self.done(request, _("The template is deleted."))

        if _is_shared(request, template):
            raise PermissionDenied
        words = _(
            "Deletes it at Meta, in this language only. Messages waiting to use it will fail, "
            "and Meta blocks an approved template's name for 30 days."
        )
        return self.confirm(request, template, delete, _("Delete"), words, danger=True)

    def preview(self, request: HttpRequest) -> HttpResponse:
        form = TemplateForm(request.POST, accounts=WhatsAppAccount.objects.none())
        # The example fields are replaced only when they differ, as one of them may have the focus.
        examples = (
            TemplateForm(None, start=form.draft) if form.variable_keys() != request.POST.get("keys") else None
        )
        return render(request, "admin/template_preview.html", {**_review(form.draft), "new_form": examples})

    def sync(self, request: HttpRequest) -> HttpResponse:
        if request.method == "POST":
            wabas = {(account.tenant_id, account.waba_id): account for account in _numbers(request)}
            for account in wabas.values():
                try:
                    words = _("Templates at Meta: %d.") % authoring.sync(account)
                    messages.success(request, f"{account}: {words}")
                except Refusal as refusal:
                    messages.error(request, f"{account}: {refusal.message}")
        return redirect(self.url("changelist"))

    def _editor(
        self, request: HttpRequest, form: TemplateForm, template: Template | None, **context: Any
    ) -> HttpResponse:
        sample = Sample(request)

        def submit(**fields: Any) -> HttpResponse:
            with sample.using() as file:
                if template:
                    sent = authoring.edit(template, form.draft, file)
                else:
                    sent = authoring.submit(fields["account"], form.draft, file)
            self.record(request, Action.CHANGED if template else Action.ADDED, sent)
            return self.done(request, _("Sent to Meta. Its review can take up to a day."), sent)

        context |= {"original": template, "sample": sample, **_review(form.draft)}
        response = self.ask(request, form, submit, "admin/template_editor.html", **context)
        if form.errors and form.draft.needs_sample:
            account = authoring.numbers_of(template).first() if template else form.cleaned_data.get("account")
            if account:
                sample.keep_upload(account)
        return response


def _numbers(request: HttpRequest) -> QuerySet[WhatsAppAccount]:
    return within_reach(request, WhatsAppAccount.objects.order_by("created_at"))


def _is_shared(request: HttpRequest, template: Template) -> bool:
    return any_out_of_reach(request, WhatsAppAccount.objects.filter(waba_id=template.waba_id))


def _status_of(template: Template) -> Any:
    return STATES.get(template.status, (template.status,))[0]


def _draft_of(template: Template) -> Draft:
    return template_drafts.from_meta(template.name, template.language, template.category, template.components)


def _bubble(draft: Draft) -> dict[str, Any]:
    return {"draft": draft, "header": draft.filled("header"), "body": draft.filled("body")}


def _review(draft: Draft) -> dict[str, Any]:
    problems = dict.fromkeys(words for _field, words in template_drafts.problems(draft))
    return {**_bubble(draft), "problems": list(problems)[:10]}

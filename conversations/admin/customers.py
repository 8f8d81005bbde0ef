"""Finding a customer, to export or erase what is held on them."""

from tempfile import TemporaryFile
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import FileResponse, HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from conversations.admin.base import TenantAdmin, register
from conversations.admin.pages import posted
from conversations.admin.scope import user_of
from conversations.models import Customer
from conversations.services.common.refusals import StorageFailed
from conversations.services.inbox import search
from conversations.services.privacy import person_search
from conversations.services.privacy.erasure import erase
from conversations.services.privacy.export import write_export
from conversations.services.privacy.personal_data import Person

EXPORT_HOLDS = _(
    "The export is a zip file with their messages, files and staff's private notes, "
    "from all of this company's numbers."
)
ERASURE_TAKES = _(
    "This erases their conversations on all of this company's numbers, with messages, notes, files, events, "
    "campaign rows and stored webhooks. Unsent messages do not go, and reports no longer count them. "
    "It cannot be undone."
)


class EraseForm(forms.Form):
    forget_opt_out = forms.BooleanField(
        label=_("Also forget their opt-out, which holds their phone. Campaigns may then reach them again."),
        required=False,
    )


@register(Customer)
class CustomerAdmin(TenantAdmin[Customer]):
    purpose = _("Find a customer, to export or erase what is held on them.")
    allows = ()
    row_pages = ("export", "erase")
    list_display = ("known_as", "phone_number", "business_number")
    list_select_related = ("account",)
    fields = readonly_fields = list_display
    ordering = ("-id",)
    search_fields = ("name_search",)
    search_help_text = _("Part of a name or a phone.")

    @admin.display(description=_("customer"))
    def known_as(self, customer: Customer) -> str:
        return str(customer)

    @admin.display(description=_("phone"))
    def phone_number(self, customer: Customer) -> str | None:
        return customer.phone

    @admin.display(description=_("business number"))
    def business_number(self, customer: Customer) -> str:
        return str(customer.account)

    def get_search_results(self, request: HttpRequest, queryset: QuerySet[Customer], search_term: str) -> Any:
        return queryset.filter(*search.customer_terms(search_term)), False

    def tools(self, request: HttpRequest, row: Customer) -> list[tuple[Any, str]]:
        return [(_("Export their data"), self.url("export", row)), (_("Erase"), self.url("erase", row))]

    def export(self, request: HttpRequest, customer: Customer) -> HttpResponse:
        def download() -> Any:
            archive = TemporaryFile()  # noqa: SIM115 - the response closes it
            try:
                write_export(_person(customer), archive, by=user_of(request))
            except OSError:
                archive.close()
                raise StorageFailed from None
            archive.seek(0)
            return FileResponse(archive, as_attachment=True, filename=f"customer-{customer.id}.zip")

        return self.confirm(request, customer, download, _("Export their data"), EXPORT_HOLDS)

    def erase(self, request: HttpRequest, customer: Customer) -> HttpResponse:
        person, form = _person(customer), EraseForm(posted(request))
        if not person.consents().filter(opted_out=True).exists():
            del form.fields["forget_opt_out"]

        def for_good(forget_opt_out: bool = False) -> HttpResponse:
            erase(person, by=user_of(request), forget_opt_out=forget_opt_out)
            return self.done(request, _("The customer was erased."))

        texts: dict[str, Any] = {
            "title": _("Erase this customer?"),
            "words": ERASURE_TAKES,
            "go": _("Erase for good"),
        }
        return self.ask(request, form, for_good, original=customer, danger=True, **texts)


def _person(customer: Customer) -> Person:
    return person_search.by_conversation(customer.tenant_id, customer.conversation.id)

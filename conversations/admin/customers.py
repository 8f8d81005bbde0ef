"""Finding a customer, to export or erase what is held on them."""

import logging
from tempfile import TemporaryFile
from typing import Any

from django.contrib import admin, messages
from django.db.models import Q, QuerySet
from django.http import FileResponse, HttpRequest, HttpResponseBase, HttpResponseNotAllowed
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _

from conversations.admin.base import TenantAdmin, register
from conversations.admin.scope import user_of
from conversations.models import Customer
from conversations.services import personal_data
from conversations.services.customer_erasure import erase
from conversations.services.customer_export import write_export
from conversations.services.personal_data import Person
from conversations.services.phones import bare
from conversations.text import fold

logger = logging.getLogger(__name__)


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
        digits = bare(search_term).lstrip("+")
        match = (
            Q(phone_search__contains=digits)
            if digits.isdigit()
            else Q(name_search__contains=fold(search_term))
        )
        return queryset.filter(match) if search_term else queryset, False

    def export(self, request: HttpRequest, customer: Customer) -> HttpResponseBase:
        if request.method != "POST":
            return HttpResponseNotAllowed(["POST"])
        archive = TemporaryFile()  # noqa: SIM115 - the response closes it
        try:
            write_export(_person(customer), archive, by=user_of(request))
        except OSError as error:
            archive.close()
            logger.warning("A customer's export failed: %s", error)
            messages.error(request, _("Their files could not be read from the storage. Try again."))
            return redirect(self.url("change", customer))
        archive.seek(0)
        return FileResponse(archive, as_attachment=True, filename=f"customer-{customer.id}.zip")

    def erase(self, request: HttpRequest, customer: Customer) -> HttpResponseBase:
        person = _person(customer)
        if request.method == "POST":
            erase(person, by=user_of(request), forget_opt_out="forget_opt_out" in request.POST)
            messages.success(request, _("The customer was erased."))
            return redirect(self.url("changelist"))
        return self.render(
            request,
            "admin/conversations/customer/erase.html",
            title=_("Erase this customer?"),
            customer=customer,
            person=person,
            opted_out=person.consents().filter(opted_out=True).exists(),
        )


def _person(customer: Customer) -> Person:
    return personal_data.by_conversation(customer.tenant_id, customer.conversation.id)

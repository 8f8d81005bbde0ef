"""Works out which number, phone and template each notification of a batch names."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Annotated
from uuid import UUID

from annotated_types import MaxLen
from django.db.models import Q
from django.utils.translation import gettext as _
from pydantic import Field

from conversations import clock
from conversations.models import Template, Tenant, WhatsAppAccount
from conversations.services.common.inputs import IdempotencyKey, Input, Time, Values
from conversations.services.common.phones import parse_phone
from conversations.services.common.refusals import Invalid
from conversations.services.templates.listing import account_not_found
from conversations.services.templates.usage import fill_template, template_not_found
from conversations.whatsapp.content import Content

PhoneText = Annotated[str, MaxLen(64)]


# Stored idempotency keys hold a hash of these fields, so their names and order must not change.
@dataclass(frozen=True)
class NewNotification(Input):
    to: PhoneText
    """E.164, or a number of the tenant's country."""
    template: Annotated[str, MaxLen(512)]
    """A name or a UUID."""
    language: Annotated[str | None, MaxLen(32)] = None
    """Needed when the template has several."""
    parameters: Values = field(default_factory=list)
    account_id: Annotated[UUID | None, Field(alias="whatsapp_account_id")] = None
    """Needed when the tenant has several numbers."""
    send_at: Time | None = None
    expires_at: Time | None = None
    """By default, 24 hours after it is due."""
    idempotency_key: IdempotencyKey = None


@dataclass(frozen=True)
class Addressed:
    account: WhatsAppAccount
    phone: str
    template: Template
    content: Content


def find_template(tenant_id: UUID, request: NewNotification) -> tuple[WhatsAppAccount, Template]:
    return Addresser(tenant_id, [request]).find(request)


class Addresser:
    """The tenant's numbers, and the templates that a batch names."""

    def __init__(self, tenant_id: UUID, requests: Sequence[NewNotification]) -> None:
        self._country = Tenant.objects.values_list("country", flat=True).get(id=tenant_id)
        self._accounts = list(WhatsAppAccount.objects.filter(tenant_id=tenant_id))
        names, ids = {request.template.lower() for request in requests}, set()
        for name in names:
            with suppress(ValueError):
                ids.add(UUID(name))
        self._templates: dict[tuple[str, str], list[Template]] = {}
        for template in Template.objects.filter(Q(name__in=names) | Q(id__in=ids), tenant_id=tenant_id):
            for name in (template.name, str(template.id)):
                self._templates.setdefault((template.waba_id, name), []).append(template)

    def find(self, request: NewNotification) -> tuple[WhatsAppAccount, Template]:
        account = self._account(request.account_id)
        return account, self._template(account, request)

    def address(self, request: NewNotification) -> Addressed:
        phone = parse_phone(request.to, self._country)
        account, template = self.find(request)
        content = fill_template(template, request.parameters, field="template", values_field="parameters")
        if request.expires_at and request.expires_at <= max(clock.now(), request.send_at or clock.now()):
            raise Invalid("expires_at", _("expires_at must be later than now and than send_at."))
        return Addressed(account, phone, template, content)

    def _account(self, account_id: UUID | None) -> WhatsAppAccount:
        found = [account for account in self._accounts if account_id in (None, account.id)]
        if not found:
            raise account_not_found()
        if len(found) > 1:
            raise Invalid(
                "whatsapp_account_id", _("whatsapp_account_id is required, since there are several numbers.")
            )
        return found[0]

    def _template(self, account: WhatsAppAccount, request: NewNotification) -> Template:
        found = self._templates.get((account.waba_id, request.template.lower()), [])
        if request.language:
            found = [t for t in found if t.language.lower() == request.language.lower().replace("-", "_")]
        found = [template for template in found if template.status != Template.DELETED] or found[:1]
        if not found:
            raise template_not_found("template")
        if len(found) > 1:
            languages = ", ".join(sorted(template.language for template in found))
            raise Invalid(
                "language", _("language is required, since the template exists in: %s.") % languages
            )
        return found[0]

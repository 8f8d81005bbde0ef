"""Finds a tenant's templates and fills them in."""

from collections.abc import Iterator
from itertools import islice
from uuid import UUID

from django.db import models
from django.utils.translation import gettext as _

from conversations.db.prepared import Prepared, Slot
from conversations.models import Conversation, Customer, Template, WhatsAppAccount
from conversations.models.notifications import Kind
from conversations.services.common.inputs import Values
from conversations.services.common.refusals import Invalid, NotFound, Refusal
from conversations.services.contacts import consent
from conversations.services.templates.representations import (
    FallbackTemplateJson,
    TemplateJson,
    as_fallback,
    template_json,
)
from conversations.whatsapp.content import Content, InvalidContent
from conversations.whatsapp.templates import Layout

MAX_FALLBACKS_LISTED = 20


def _of_number() -> models.QuerySet[Template]:
    number = WhatsAppAccount.objects.filter(id=Slot("account", models.UUIDField))
    return Template.objects.filter(
        tenant_id=Slot("tenant", models.UUIDField), waba_id=number.values("waba_id")[:1]
    )


_by_id = Prepared(lambda: _of_number().filter(id=Slot("id", models.UUIDField)))
_approved = Prepared(
    lambda: (
        _of_number()
        .filter(status=Template.APPROVED)
        .exclude(category=Template.AUTHENTICATION)
        .order_by("-category", "name", "language")
    )  # Utility before marketing
)


def template_not_found(field: str) -> NotFound:
    return NotFound(_("This number has no such template."), field=field, code="template_not_found")


def get_template(conversation: Conversation, template_id: UUID, *, field: str) -> Template:
    found = _by_id.objects(id=template_id, tenant=conversation.tenant_id, account=conversation.account_id)
    if not found:
        raise template_not_found(field)
    return found[0]


def sendable_layout(template: Template, *, field: str) -> Layout:
    if template.status != Template.APPROVED:
        words = _("The template %(name)s is not approved: its status is %(status)s.")
        raise Refusal(
            "template_not_approved", words % {"name": template, "status": template.status}, field=field
        )
    layout = Layout(template.components, template.category)
    if layout.unsupported:
        words = _("This template has a part that cannot be sent from here: %s.")
        raise Refusal("template_unsupported", words % ", ".join(layout.unsupported), field=field)
    return layout


def fill_template(template: Template, values: Values, *, field: str, values_field: str) -> Content:
    layout = sendable_layout(template, field=field)
    try:
        content = layout.fill(template.name, template.language, values)
    except InvalidContent as error:
        raise Invalid(values_field, str(error)) from None
    return Content(content.wire, {**content.payload, "template_id": str(template.id)})


def needs_consent(template: Template | None, kind: str = Kind.REPLY) -> bool:
    """An opt-out stops marketing templates, and campaigns with any template."""
    return kind == Kind.CAMPAIGN or (template is not None and template.category == Template.MARKETING)


def template_obstacle(
    template: Template | None, customer: Customer, consents: consent.Consents, kind: str = Kind.REPLY
) -> str | None:
    """Why a template cannot go to this customer, as a cause's code. Checked on acceptance and at sending."""
    if template is None or template.status != Template.APPROVED:
        return "template_not_approved"
    if needs_consent(template, kind) and consents.opted_out(customer):
        return "opted_out"
    if template.category == Template.AUTHENTICATION and not customer.phone:
        return "phone_needed"
    return None


def usable_templates(customer: Customer, limit: int) -> Iterator[TemplateJson]:
    """Those that can go to this customer, among the first `limit` approved ones."""
    consents = consent.Consents([customer])
    approved = _approved.objects(limit, tenant=customer.tenant_id, account=customer.account_id)
    allowed = (template_json(t) for t in approved if not template_obstacle(t, customer, consents))
    return (template for template in allowed if template["sendable"])


def usable_fallbacks(conversation: Conversation) -> list[FallbackTemplateJson]:
    # More are read than listed, as some may be unusable; a WABA can hold thousands.
    usable = islice(usable_templates(conversation.customer, 200), MAX_FALLBACKS_LISTED)
    return [as_fallback(template) for template in usable]

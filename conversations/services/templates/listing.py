"""Lists what a tenant can send with: its numbers and its templates."""

from dataclasses import dataclass
from typing import Annotated
from uuid import UUID

from annotated_types import MaxLen
from django.utils.translation import gettext as _

from conversations.models import Template, WhatsAppAccount
from conversations.services.common import cursors
from conversations.services.common.actors import Actor
from conversations.services.common.inputs import Between, PageQuery
from conversations.services.common.refusals import NotFound
from conversations.services.common.representations import AccountJson, Page, account_json
from conversations.services.templates.representations import TemplateJson, template_json


def account_not_found() -> NotFound:
    return NotFound(_("WhatsApp number not found."), field="whatsapp_account_id", code="account_not_found")


class AccountPage(Page):
    accounts: list[AccountJson]


def list_accounts(actor: Actor) -> AccountPage:
    accounts = WhatsAppAccount.objects.filter(tenant_id=actor.tenant_id).order_by("id")
    return {"accounts": [account_json(account) for account in accounts], "next_cursor": None}


@dataclass(frozen=True)
class TemplateQuery(PageQuery):
    limit: Annotated[int, Between(1, 500)] = 100
    name: Annotated[str, MaxLen(512)] = ""
    language: Annotated[str, MaxLen(512)] = ""
    status: Annotated[str, MaxLen(512)] = ""
    """Deleted templates are listed only when asked for."""
    category: Annotated[str, MaxLen(512)] = ""
    whatsapp_account_id: UUID | None = None


class TemplatePage(Page):
    templates: list[TemplateJson]


def list_templates(actor: Actor, query: TemplateQuery) -> TemplatePage:
    found = Template.objects.filter(tenant_id=actor.tenant_id)
    for name in ("name", "language", "status", "category"):
        if value := getattr(query, name):
            found = found.filter(**{f"{name}__iexact": value})
    if not query.status:
        found = found.exclude(status=Template.DELETED)
    if account_id := query.whatsapp_account_id:
        account = WhatsAppAccount.objects.filter(tenant_id=actor.tenant_id, id=account_id).first()
        if account is None:
            raise account_not_found()
        found = found.filter(waba_id=account.waba_id)
    page, next_cursor = cursors.page_by_id("t", found, query.cursor, query.limit)
    return {"templates": [template_json(template) for template in page], "next_cursor": next_cursor}

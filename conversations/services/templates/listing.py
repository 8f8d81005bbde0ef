"""What a tenant can send with: its numbers and its templates."""

from django.utils.translation import gettext as _

from conversations.models import Template, WhatsAppAccount
from conversations.services.common import cursors, representations
from conversations.services.common.actors import Actor
from conversations.services.common.arguments import Arguments
from conversations.services.common.refusals import NotFound


def account_not_found() -> NotFound:
    return NotFound(_("WhatsApp number not found."), field="whatsapp_account_id", code="account_not_found")


def list_accounts(actor: Actor) -> representations.Json:
    accounts = WhatsAppAccount.objects.filter(tenant_id=actor.tenant_id).order_by("id")
    return {"accounts": [representations.account_json(account) for account in accounts], "next_cursor": None}


def list_templates(actor: Actor, arguments: Arguments) -> representations.Json:
    limit = arguments.limit(default=100, highest=500)
    found = Template.objects.filter(tenant_id=actor.tenant_id)
    for name in ("name", "language", "status", "category"):
        if value := arguments.text(name, 512):
            found = found.filter(**{f"{name}__iexact": value})
    if not arguments.raw("status"):
        found = found.exclude(status=Template.DELETED)
    if account_id := arguments.uuid("whatsapp_account_id"):
        account = WhatsAppAccount.objects.filter(tenant_id=actor.tenant_id, id=account_id).first()
        if account is None:
            raise account_not_found()
        found = found.filter(waba_id=account.waba_id)
    page, next_cursor = cursors.page_by_id("t", found, arguments.text("cursor", 200), limit)
    return {
        "templates": [representations.template_json(template) for template in page],
        "next_cursor": next_cursor,
    }

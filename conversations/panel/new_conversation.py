"""Starting a conversation from a phone number, which takes a template."""

from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from conversations import clock
from conversations.models import Customer, WhatsAppAccount
from conversations.panel.access import PanelRequest, panel_view
from conversations.panel.actions import done
from conversations.panel.template_picker import TemplatePicker
from conversations.services import notifications
from conversations.services.arguments import Arguments
from conversations.services.refusals import NotFound


@require_POST
@panel_view()
def dialog(request: PanelRequest) -> HttpResponse:
    accounts, account = _accounts(request)
    context = {
        "accounts": accounts,
        "account": account,
        "picker": _picker(request, account),
        "idempotency_key": request.POST.get("idempotency_key") or clock.new_id(),
    }
    return render(request, "panel/dialogs/new_conversation.html", context)


@require_POST
@panel_view()
def start(request: PanelRequest) -> HttpResponse:
    given = request.POST.dict() | {"parameters": _picker(request, _accounts(request)[1]).values}
    answer = notifications.start_conversation(request.actor, notifications.read_request(Arguments(given)))
    return done(open=answer["conversation_id"])


def _accounts(request: PanelRequest) -> tuple[list[WhatsAppAccount], WhatsAppAccount]:
    accounts = list(request.tenant.accounts.order_by("created_at"))
    wanted = Arguments(request.POST).uuid("whatsapp_account_id")
    for account in accounts:
        if wanted in (None, account.id):
            return accounts, account
    raise NotFound(_("WhatsApp number not found."))


def _picker(request: PanelRequest, account: WhatsAppAccount) -> TemplatePicker:
    return TemplatePicker(Customer(tenant_id=request.tenant.id, account_id=account.id), request.POST)

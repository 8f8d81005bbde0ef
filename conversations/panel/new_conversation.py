"""Starting a conversation from a phone number, which takes a template."""

import hashlib
from typing import Any
from uuid import UUID

import orjson
from django.http import HttpResponse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from conversations import clock
from conversations.models import Customer, WhatsAppAccount
from conversations.panel.access import PanelRequest, panel_view
from conversations.panel.answers import dialog, done
from conversations.panel.template_picker import TemplatePicker
from conversations.services.common.inputs import read
from conversations.services.common.refusals import NotFound
from conversations.services.sending import notifications


@require_POST
@panel_view()
def choose(request: PanelRequest) -> HttpResponse:
    return _dialog(request)


@require_POST
@panel_view()
def start(request: PanelRequest) -> HttpResponse:
    picker = _picker(request, _accounts(request)[1])
    if not picker.was_previewed:
        return _dialog(request, toast=picker.changed_message)
    choice = picker.choice()
    given = request.POST.dict() | {"template": str(choice.id), "parameters": choice.values}
    # A corrected phone or value is another message, even if the first one's answer was lost.
    given["idempotency_key"] = hashlib.sha256(orjson.dumps(given, option=orjson.OPT_SORT_KEYS)).hexdigest()
    answer = notifications.start_conversation(request.actor, notifications.NewNotification.parse(given))
    return done(open=answer["conversation_id"])


def _dialog(request: PanelRequest, **detail: Any) -> HttpResponse:
    accounts, account = _accounts(request)
    context = {
        "accounts": accounts,
        "account": account,
        "picker": _picker(request, account),
        "idempotency_key": request.POST.get("idempotency_key") or clock.new_id(),
    }
    return dialog(request, "new_conversation", context, **detail)


def _accounts(request: PanelRequest) -> tuple[list[WhatsAppAccount], WhatsAppAccount]:
    accounts = list(request.tenant.accounts.order_by("created_at"))
    wanted = read(request.POST, "whatsapp_account_id", UUID | None)
    for account in accounts:
        if wanted in (None, account.id):
            return accounts, account
    raise NotFound(_("WhatsApp number not found."))


def _picker(request: PanelRequest, account: WhatsAppAccount) -> TemplatePicker:
    return TemplatePicker(Customer(tenant_id=request.tenant.id, account_id=account.id), request.POST)

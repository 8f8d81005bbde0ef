from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from conversations.admin.base import TenantAdmin, register
from conversations.admin.fields import SecretField, ago, badge, tenant_field
from conversations.admin.pages import posted
from conversations.admin.scope import any_out_of_reach, user_of, within_reach
from conversations.admin.snapshots import Facts
from conversations.encryption import UnreadableSecret
from conversations.models import MetaApp, Tenant, WhatsAppAccount
from conversations.services.common.audit import Action
from conversations.services.common.refusals import Invalid, Refusal
from conversations.services.health import checks
from conversations.services.numbers import connecting, number_health, removal
from conversations.services.numbers.alerts import pause_message
from conversations.services.templates import authoring
from conversations.whatsapp.webhooks import WEBHOOK_FIELDS

TOKEN_HELP = _("A system user's token that never expires. It is stored encrypted, and never shown again.")


class ConnectForm(forms.Form):
    phone_number_id = forms.CharField(
        label=_("Phone number id"), help_text=_("From API Setup in your app at Meta. It is not the phone.")
    )
    waba_id = forms.CharField(label=_("WhatsApp Business Account id"))
    access_token = SecretField(_("Access token"), help_text=TOKEN_HELP)
    app = forms.ModelChoiceField(
        MetaApp.objects.none(), label=_("Meta app"), required=False, empty_label=_("A new app")
    )
    app_secret = SecretField(
        _("App secret"), required=False, help_text=_("From App settings > Basic at Meta.")
    )
    verify_token = SecretField(
        _("Verify token"),
        required=False,
        help_text=_("Any words you choose. You will give Meta the same ones."),
    )

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(posted(request))
        self.fields = {"tenant": tenant_field(request), **self.fields}
        numbers = within_reach(request, WhatsAppAccount.objects.order_by("-created_at"))
        first_numbers = {account.app_id: account for account in numbers}
        app_field: Any = self.fields["app"]
        app_field.queryset = MetaApp.objects.filter(id__in=first_numbers).order_by("created_at")
        app_field.label_from_instance = lambda app: _("The same as %s") % first_numbers[app.id]


class TokenForm(forms.Form):
    access_token = SecretField(_("New access token"), help_text=TOKEN_HELP)


class RemoveForm(forms.Form):
    phone_number_id = forms.CharField(label=_("To confirm, type its phone number id"))


@register(WhatsAppAccount)
class AccountAdmin(TenantAdmin[WhatsAppAccount]):
    purpose = _("The business numbers that send and receive.")
    add_words = _("Connect a number")
    allows = ("add", "change")
    row_pages = ("checkup", "token", "resume", "subscribe", "sync", "remove")
    list_display = ("number", "state", "quality", "throughput", "last_webhook")
    search_fields = ("verified_name", "display_phone_number", "phone_number_id", "waba_id")
    ordering = ("created_at",)
    fields = ("throughput",)

    @admin.display(description=_("Number"))
    def number(self, account: WhatsAppAccount) -> str:
        return str(account)

    @admin.display(description=_("status"))
    def state(self, account: WhatsAppAccount) -> str:
        return badge(_("Paused"), "danger") if account.paused_at else badge(_("Active"), "success")

    @admin.display(description=_("Quality"))
    def quality(self, account: WhatsAppAccount) -> str:
        return quality_badge(account.quality_rating)

    @admin.display(description=_("Last webhook"))
    def last_webhook(self, account: WhatsAppAccount) -> str:
        return ago(account.last_webhook_at)

    def tools(self, request: HttpRequest, row: WhatsAppAccount) -> list[tuple[Any, str]]:
        pages = {
            "checkup": _("Run the checks"),
            "token": _("Replace the token"),
            "sync": _("Sync templates"),
            "subscribe": _("Subscribe again"),
            "remove": _("Remove"),
        }
        return [(words, self.url(page, row)) for page, words in pages.items()]

    def row_context(self, request: HttpRequest, row: WhatsAppAccount) -> dict[str, Any]:
        return {
            "pause": pause_message(row),
            "needs_token": row.pause_reason in ("token_invalid", "permission_missing"),
            "callback_url": checks.callback_url(row),
            "webhook_fields": WEBHOOK_FIELDS,
            "facts": {
                _("Status"): self.state(row),
                _("Quality"): self.quality(row),
                _("Company"): row.tenant,
                _("Phone number id"): row.phone_number_id,
                _("WABA id"): row.waba_id,
                "whatsapp_account_id": row.id,
                _("New customers a day"): row.daily_limit or _("No limit"),
                _("Last webhook"): self.last_webhook(row),
                _("Templates synced"): ago(row.templates_synced_at),
                _("Meta's latest notice"): row.notice,
            },
        }

    def decisive_facts(self, row: WhatsAppAccount) -> Facts:
        return {_("Number"): row, _("WABA id"): row.waba_id, _("Status"): pause_message(row) or _("Active")}

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        def connect(
            tenant: Tenant, app: MetaApp | None, app_secret: str, verify_token: str, **ids: Any
        ) -> Any:
            if app:
                app_secret, verify_token = _readable(app, "secret"), _readable(app, "verify_token")
            elif (known := connecting.find_app(app_secret)) and any_out_of_reach(
                request, known.accounts.all()
            ):
                # Connecting would replace the verify token that the others rely on.
                raise Invalid(
                    "app_secret", str(_("Other companies use that app. Ask the operator to connect it."))
                )
            account = connecting.connect_number(
                tenant_slug=tenant.slug, app_secret=app_secret, verify_token=verify_token, **ids
            )
            self.record(request, Action.CONNECTED, account)
            return self.done(request, _("Connected. Now give Meta the callback URL below."), account)

        words = _("Checks the token with Meta, subscribes the WABA and reads its templates.")
        return self.ask(
            request, ConnectForm(request), connect, title=self.add_words, words=words, go=_("Connect")
        )

    def checkup(self, request: HttpRequest, account: WhatsAppAccount) -> HttpResponse:
        return self.render(
            request,
            "admin/checkup.html",
            title=_("Checks"),
            original=account,
            tools=self.tools(request, account),
            findings=checks.check_number(account),
        )

    def token(self, request: HttpRequest, account: WhatsAppAccount) -> HttpResponse:
        def replace(access_token: str) -> HttpResponse:
            connecting.replace_token(account, access_token)
            self.record(request, Action.TOKEN_REPLACED, account)
            return self.done(
                request, _("Meta accepts the new token. Waiting messages are on their way."), account
            )

        form = TokenForm(posted(request))
        return self.ask(request, form, replace, original=account, title=_("Replace the token"))

    def resume(self, request: HttpRequest, account: WhatsAppAccount) -> HttpResponse:
        def resume() -> HttpResponse:
            number_health.resume_number(account)
            self.record(request, Action.RESUMED, account)
            return self.done(request, _("Waiting messages are on their way."), account)

        words = _("Do this once the cause is mended at Meta. If it is not, the number pauses again.")
        return self.confirm(request, account, resume, _("Resume sending"), words)

    def subscribe(self, request: HttpRequest, account: WhatsAppAccount) -> HttpResponse:
        def subscribe() -> HttpResponse:
            connecting.replace_token(account, _readable(account, "access_token"))
            self.record(request, Action.CONNECTED, account)
            return self.done(request, _("The WABA is subscribed."), account)

        words = _("Asks Meta to send this WABA's webhooks to the token's app, and resumes sending.")
        return self.confirm(request, account, subscribe, _("Subscribe again"), words)

    def sync(self, request: HttpRequest, account: WhatsAppAccount) -> HttpResponse:
        def sync() -> HttpResponse:
            return self.done(request, _("Templates at Meta: %d.") % authoring.sync(account), account)

        words = _("Reads the templates from Meta now. This also happens by itself every hour.")
        return self.confirm(request, account, sync, _("Sync templates"), words)

    def remove(self, request: HttpRequest, account: WhatsAppAccount) -> HttpResponse:
        def remove(phone_number_id: str) -> HttpResponse:
            if phone_number_id != account.phone_number_id:
                raise Invalid("phone_number_id", str(_("That is not this number's id.")))
            removal.remove_number(account, by=user_of(request))
            return self.done(request, _("Removed: %s.") % account)

        words = _(
            "This deletes its conversations, files and campaigns here, for good. Unsent messages do not go. "
            "Nothing changes at Meta, and any company can then connect the number."
        )
        facts = {
            _("Number"): account,
            _("Company"): account.tenant,
            _("Phone number id"): account.phone_number_id,
            _("Conversations"): removal.conversations_of(account).count(),
        }
        form, title = RemoveForm(posted(request)), _("Remove the number")
        return self.ask(
            request, form, remove, facts=facts, original=account, title=title, words=words, danger=True
        )


def quality_badge(rating: str) -> str:
    known = {"GREEN": (_("High"), "success"), "YELLOW": (_("Medium"), "warning"), "RED": (_("Low"), "danger")}
    return badge(*known.get(rating, (_("Not rated"), "")))


def _readable(row: MetaApp | WhatsAppAccount, secret: str) -> str:
    try:
        return getattr(row, secret)
    except UnreadableSecret as error:
        raise Refusal("secret_unreadable", str(error)) from None

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from conversations.admin.base import OperatorAdmin, register
from conversations.admin.fields import SecretField
from conversations.encryption import encrypt
from conversations.models import MetaApp
from conversations.services.numbers.connecting import find_app

KEEP = _("Leave it empty to keep the present one.")


class MetaAppForm(forms.ModelForm[MetaApp]):
    secret = SecretField(_("New app secret"), required=False, help_text=KEEP)
    verify_token = SecretField(_("New verify token"), required=False, help_text=KEEP)

    def clean_secret(self) -> str:
        secret = self.cleaned_data["secret"]
        if secret and find_app(secret) not in (None, self.instance):
            raise forms.ValidationError(_("Another app here has this secret."))
        return secret


@register(MetaApp)
class MetaAppAdmin(OperatorAdmin[MetaApp]):
    purpose = _(
        "Each app signs its numbers' webhooks. After resetting its secret at Meta, enter the new one here."
    )
    allows = ("change",)
    form = MetaAppForm
    list_display = ("path", "numbers")
    readonly_fields = ("numbers",)
    fields = ("numbers", "secret", "verify_token")
    ordering = ("created_at",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[MetaApp]:
        return super().get_queryset(request).prefetch_related("accounts")

    @admin.display(description=_("Webhook"))
    def path(self, app: MetaApp) -> str:
        return app.webhook_path

    @admin.display(description=_("WhatsApp numbers"))
    def numbers(self, app: MetaApp) -> str:
        return ", ".join(map(str, app.accounts.all()))

    def save_model(self, request: HttpRequest, obj: MetaApp, form: Any, change: bool) -> None:
        encrypted = {
            f"encrypted_{name}": encrypt(secret) for name, secret in form.cleaned_data.items() if secret
        }
        MetaApp.objects.filter(id=obj.id).update(**encrypted)

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _

from conversations.admin.base import TenantAdmin, register
from conversations.admin.fields import badge, tenant_field, when
from conversations.admin.members import ROLE_HELP
from conversations.admin.pages import origin_of, posted
from conversations.admin.scope import user_of
from conversations.admin.snapshots import Facts
from conversations.models import Invitation, Membership, Tenant
from conversations.services.auth import invitations

# For each outcome of the email: a badge, its tone, and what the invitation's page says.
MAIL = {
    Invitation.Mail.SENT: (_("Emailed"), "success", _("The invitation was emailed.")),
    Invitation.Mail.NOT_SENT: (
        _("Not emailed"),
        "warning",
        _("No email was sent. Give them the link below."),
    ),
    Invitation.Mail.FAILED: (
        _("Email failed"),
        "danger",
        _("The email could not be sent. Give them the link below, or send it again later."),
    ),
}


class InviteForm(forms.Form):
    email = forms.EmailField(label=_("Email"), max_length=254)
    role = forms.ChoiceField(label=_("Role"), choices=Membership.Role.choices, help_text=ROLE_HELP)
    allows_password = forms.BooleanField(
        label=_("They may choose a password instead of single sign-on"), required=False
    )

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(posted(request))
        self.fields = {"tenant": tenant_field(request), **self.fields}
        if not settings.OIDC_CLIENT_ID:
            del self.fields["allows_password"]


@register(Invitation)
class InvitationAdmin(TenantAdmin[Invitation]):
    purpose = _("People who were invited and have not accepted yet.")
    add_words = _("Invite a user")
    delete_title = _("Withdraw")
    delete_words = _("The invitation's links stop working.")
    row_pages = ("resend",)
    list_display = ("email", "role", "state", "expires_at")
    search_fields = ("email",)
    ordering = ("-id",)
    fields = ("role",)

    @admin.display(description=_("status"))
    def state(self, invitation: Invitation) -> str:
        return badge(_("Expired")) if invitation.is_expired else badge(*_mail_of(invitation)[:2])

    def tools(self, request: HttpRequest, row: Invitation) -> list[tuple[Any, str]]:
        return [(_resend_title(), self.url("resend", row))]

    def decisive_facts(self, row: Invitation) -> Facts:
        return {_("Email"): row, _("Company"): row.tenant, _("Role"): row.get_role_display()}

    def row_context(self, request: HttpRequest, row: Invitation) -> dict[str, Any]:
        _badge, tone, words = _mail_of(row)
        return {
            "mail": {"tone": tone, "words": words},
            "link": origin_of(request) + invitations.path_of(invitations.Link(row, was_emailed=False)),
            "facts": {
                _("Status"): self.state(row),
                _("Company"): row.tenant,
                _("Invited by"): row.inviter,
                _("Expires"): when(row.expires_at),
            },
        }

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        def invite(tenant: Tenant, **fields: Any) -> HttpResponse:
            return self._send(request, invitations.invite(tenant, by=user_of(request), **fields))

        words = _("They join when they accept. You also get a link, which you can send them yourself.")
        return self.ask(
            request, InviteForm(request), invite, title=self.add_words, words=words, go=_("Invite")
        )

    def resend(self, request: HttpRequest, invitation: Invitation) -> HttpResponse:
        def resend() -> HttpResponse:
            invitations.renew(invitation, by=user_of(request))
            invitation.refresh_from_db()
            return self._send(request, invitation)

        return self.confirm(
            request, invitation, resend, _resend_title(), _("Makes a new link, good for 7 days.")
        )

    def _send(self, request: HttpRequest, invitation: Invitation) -> HttpResponse:
        invitations.send_email(invitation, origin_of(request))
        return redirect(self.url("change", invitation))


def _mail_of(invitation: Invitation) -> tuple[Any, str, Any]:
    return MAIL[Invitation.Mail(invitation.mail)]


def _resend_title() -> Any:
    return _("Send again") if settings.EMAIL_URL else _("Renew the link")

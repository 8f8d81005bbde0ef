"""The page on which someone accepts an invitation."""

from typing import Any

from allauth.account.utils import perform_login
from django import forms
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.password_validation import password_validators_help_text_html
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache

from conversations.models import User
from conversations.services.auth import invitations
from conversations.services.auth.invitations import Link
from conversations.services.common.refusals import NotFound, Refusal


def _new_password(label: Any, **options: Any) -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": "new-password"})
    return forms.CharField(label=label, strip=False, max_length=2000, widget=widget, **options)


class PasswordForm(forms.Form):
    password = _new_password(_("New password"), help_text=password_validators_help_text_html())
    again = _new_password(_("New password, again"))

    def clean_again(self) -> None:
        if self.cleaned_data["again"] != self.data.get("password"):
            raise forms.ValidationError(_("You must type the same password each time."))


class NewAccountForm(PasswordForm):
    name = forms.CharField(label=_("Your name"), max_length=200, required=False)
    field_order = ("name",)


@never_cache
def accept_invitation(request: HttpRequest, token: str) -> HttpResponse:
    try:
        link = invitations.open_link(token)
        form = _form_for(request, link)
        if form is not None and form.is_valid():
            try:
                return _accept(request, link, form.cleaned_data)
            except NotFound:
                raise
            except Refusal as refusal:
                form.add_error(refusal.field if refusal.field in form.fields else None, refusal.message)
    except NotFound as ended:
        return render(request, "account/invitation_ended.html", {"reason": ended.message}, status=404)
    return render(request, "account/invitation.html", {"invitation": link.invitation, "form": form})


def _form_for(request: HttpRequest, link: Link) -> forms.Form | None:
    """None when they must first sign in as the person who is invited."""
    data, invitation = request.POST if request.method == "POST" else None, link.invitation
    if isinstance(request.user, User):
        if request.user.email != invitation.email:
            return None
        return (PasswordForm if invitations.must_change_password(invitation, request.user) else forms.Form)(
            data
        )
    # A copied link looks the same whether or not there is an account, as an admin may be the one looking.
    offers_password = (
        invitations.may_choose_password(invitation) if link.was_emailed else invitation.allows_password
    )
    return NewAccountForm(data) if offers_password else None


def _accept(request: HttpRequest, link: Link, typed: dict[str, Any]) -> HttpResponse:
    inbox = reverse("panel:inbox", args=[link.invitation.tenant.slug])
    if not isinstance(request.user, User):
        user = invitations.accept_with_new_account(link, name=typed["name"], password=typed["password"])
        return perform_login(request, user, redirect_url=inbox)
    invitations.accept(link, request.user, password=typed.get("password", ""))
    update_session_auth_hash(request, request.user)
    return redirect(inbox)

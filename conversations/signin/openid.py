"""Sign-in through OpenID Connect. Imported only when a provider is configured."""

from collections.abc import Callable
from typing import Any

from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialLogin
from allauth.socialaccount.providers.base import AuthProcess
from allauth.socialaccount.providers.openid_connect import views
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path
from django.utils.translation import gettext as _
from requests import RequestException

from conversations.db.pool import without_connection
from conversations.services.auth import linked_identities
from conversations.text import clean


class Adapter(DefaultSocialAccountAdapter):
    def get_requests_session(self) -> Any:
        session = super().get_requests_session()
        session.request = without_connection()(session.request)
        return session

    def populate_user(self, request: HttpRequest, sociallogin: SocialLogin, data: dict[str, Any]) -> Any:
        """The last step before allauth looks the identity up."""
        sociallogin.subject, sociallogin.name = sociallogin.account.uid, clean(str(data.get("name") or ""))
        sociallogin.account.uid = linked_identities.uid(sociallogin.subject)
        return super().populate_user(request, sociallogin, data)

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        sociallogin.state["process"] = AuthProcess.LOGIN
        if sociallogin.is_existing:
            return
        verified = [address.email for address in sociallogin.email_addresses if address.verified]
        if not (
            verified and linked_identities.link_by_email(sociallogin.subject, verified[0], sociallogin.name)
        ):
            words = _("That identity is linked to no user here. Ask your admin to add you.")
            raise ImmediateHttpResponse(_back_to_sign_in(request, words))
        sociallogin.lookup()

    def on_authentication_error(self, request: HttpRequest, *args: Any, **kwargs: Any) -> None:
        raise ImmediateHttpResponse(
            _back_to_sign_in(request, _("Single sign-on was not completed. Try again."))
        )


def _calling_provider(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    def guarded(request: HttpRequest, provider_id: str) -> HttpResponse:
        try:
            return view(request, provider_id)
        except RequestException:
            return _back_to_sign_in(request, _("The sign-in provider does not answer. Try again shortly."))

    return guarded


def _back_to_sign_in(request: HttpRequest, reason: str) -> HttpResponse:
    messages.error(request, reason)
    return redirect("account_login")


urlpatterns = [
    path("<provider_id>/login/", _calling_provider(views.login), name="openid_connect_login"),
    path("<provider_id>/login/callback/", _calling_provider(views.callback), name="openid_connect_callback"),
]

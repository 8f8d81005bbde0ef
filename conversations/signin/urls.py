"""allauth's pages, less those for changing the address that an admin vouched for, or adding a password."""

from allauth.account.urls import urlpatterns as account_pages
from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.urls import include, path
from django.views.generic import TemplateView
from django.views.i18n import set_language

from conversations.signin.invitations import accept_invitation

LEFT_OUT = (
    "account_email",
    "account_confirm_email",
    "account_email_verification_sent",
    "account_set_password",
)

urlpatterns = [
    *(page for page in account_pages if page.name not in LEFT_OUT),
    path(
        "password/set/",
        login_required(TemplateView.as_view(template_name="account/no_password.html")),
        name="account_set_password",
    ),
    path("invitation/<token>/", accept_invitation, name="accept_invitation"),
    path("language/", set_language, name="set_language"),
    path("2fa/", include("allauth.mfa.urls")),
]
if settings.OIDC_CLIENT_ID:
    urlpatterns.append(path("oidc/", include("conversations.signin.openid")))

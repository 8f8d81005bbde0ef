"""allauth's pages, less those that would let people change their own address: an admin vouches for it."""

from allauth.account.urls import urlpatterns as account_pages
from django.urls import include, path

LEFT_OUT = ("account_email", "account_confirm_email", "account_email_verification_sent")

urlpatterns = [
    *(page for page in account_pages if page.name not in LEFT_OUT),
    path("2fa/", include("allauth.mfa.urls")),
]

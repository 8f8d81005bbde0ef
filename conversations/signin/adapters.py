"""Where django-allauth is fitted to this product."""

import logging
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

from allauth.account.adapter import DefaultAccountAdapter
from allauth.mfa.adapter import DefaultMFAAdapter
from allauth.mfa.models import Authenticator
from django.conf import settings
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from conversations import clock
from conversations.db.pool import without_connection
from conversations.encryption import decrypt, encrypt
from conversations.models import User
from conversations.services.auth import linked_identities

logger = logging.getLogger(__name__)

TIME_TO_SET_UP = timedelta(minutes=5)


class AccountAdapter(DefaultAccountAdapter):
    error_messages = {
        **DefaultAccountAdapter.error_messages,
        "email_password_mismatch": _("The email or the password is wrong."),
        "too_many_login_attempts": _("Too many failed attempts. Wait five minutes and try again."),
    }

    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def is_reauthentication_required(self, *, app: str, **kwargs: Any) -> bool:
        """Someone with no password has nothing to confirm with until their second factor is set up."""
        user = self.request.user
        set_up = Authenticator.objects.filter(user=user, created_at__lt=clock.now() - TIME_TO_SET_UP)
        can_confirm = user.has_usable_password() or set_up.exists()
        return can_confirm and super().is_reauthentication_required(app=app, **kwargs)

    def send_password_reset_mail(self, user: User, email: str, context: dict[str, Any]) -> None:
        """A password would let someone back in whom the sign-in provider has shut out."""
        if user.has_usable_password() or not linked_identities.is_linked(user):
            super().send_password_reset_mail(user, email, context)

    def get_password_change_redirect_url(self, request: HttpRequest) -> str:
        return settings.LOGIN_REDIRECT_URL

    def get_reset_password_from_key_url(self, key: str) -> str:
        """Whoever asks for the link chooses the Host header, so it must not decide where the link leads."""
        link = super().get_reset_password_from_key_url(key)
        return settings.PUBLIC_URL + urlsplit(link).path if settings.PUBLIC_URL else link

    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        """An error page would tell a stranger that the address has an account."""
        try:
            with without_connection():
                super().send_mail(template_prefix, email, context)
        except OSError as error:
            logger.error("A sign-in email was not sent (%s). Check EMAIL_URL", type(error).__name__)


class SecondFactorAdapter(DefaultMFAAdapter):
    def encrypt(self, text: str) -> str:
        return encrypt(text)

    def decrypt(self, encrypted_text: str) -> str:
        return decrypt(encrypted_text)

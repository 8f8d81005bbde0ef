"""Writes what happens to an account to the audit trail of each of its tenants."""

from typing import Any

from allauth.account.signals import password_changed, password_reset
from allauth.mfa import signals as mfa
from allauth.mfa.models import Authenticator
from django.contrib.auth.signals import user_logged_in, user_login_failed
from django.dispatch import Signal, receiver

from conversations.models import User
from conversations.services.common import audit
from conversations.text import clean

# By allauth's signal and the kind of authenticator. Recovery codes come and go with the app.
SECOND_FACTOR_ACTIONS = {
    (mfa.authenticator_added, Authenticator.Type.TOTP): audit.Action.SECOND_FACTOR_ON,
    (mfa.authenticator_removed, Authenticator.Type.TOTP): audit.Action.SECOND_FACTOR_OFF,
    (mfa.authentication_failed, Authenticator.Type.TOTP): audit.Action.SECOND_FACTOR_FAILED,
    (mfa.authenticator_reset, Authenticator.Type.RECOVERY_CODES): audit.Action.RECOVERY_CODES_MADE,
    (mfa.authenticator_used, Authenticator.Type.RECOVERY_CODES): audit.Action.RECOVERY_CODE_USED,
}


@receiver(user_logged_in)
def note_sign_in(user: User, **_: Any) -> None:
    audit.record_for_account(audit.Action.SIGNED_IN, user, by=user)


@receiver(user_login_failed)
def note_failure(credentials: dict[str, Any], **_: Any) -> None:
    """Only for an address that we know: anything else may be a password typed in the wrong field."""
    if user := User.objects.filter(email=clean(str(credentials.get("email", ""))).lower()).first():
        audit.record_for_account(audit.Action.SIGN_IN_FAILED, user, by=user)


@receiver([password_changed, password_reset])
def note_new_password(user: User, **_: Any) -> None:
    audit.record_for_account(audit.Action.CHANGED, user, by=user, detail="password")


@receiver(password_reset)
def note_own_password(user: User, **_: Any) -> None:
    """Only the mailbox's owner can reset a password; whoever knows it can change it."""
    User.objects.filter(id=user.id).update(password_set_by=None)


@receiver([signal for signal, _kind in SECOND_FACTOR_ACTIONS])
def note_second_factor(signal: Signal, user: User, authenticator: Authenticator, **_: Any) -> None:
    if action := SECOND_FACTOR_ACTIONS.get((signal, authenticator.type)):
        audit.record_for_account(action, user, by=user)

"""Writes what happens to an account to the audit trail of each of its tenants."""

from typing import Any

from allauth.account.signals import password_changed, password_reset
from django.contrib.auth.signals import user_logged_in, user_login_failed
from django.dispatch import receiver

from conversations.models import User
from conversations.services import audit
from conversations.text import clean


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

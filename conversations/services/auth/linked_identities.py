"""Ties an OpenID Connect identity to a user whom an admin added or invited."""

import hashlib

from allauth.socialaccount.models import SocialAccount
from django.conf import settings
from django.db import transaction

from conversations import clock
from conversations.models import Invitation, User
from conversations.services.common.refusals import Invalid

PROVIDER = "sso"


def linked_user(subject: str) -> User | None:
    link = SocialAccount.objects.filter(provider=PROVIDER, uid=uid(subject)).select_related("user").first()
    return link.user if link else None


def is_linked(user: User) -> bool:
    return bool(settings.OIDC_ISSUER) and SocialAccount.objects.filter(user=user).exists()


def link_by_email(subject: str, verified_email: str, name: str = "") -> User | None:
    """Only a user's first identity: a provider may give the address to someone else later."""
    email = verified_email.lower()
    user = User.objects.filter(email=email).first()
    if user is None and Invitation.objects.filter(email=email, expires_at__gt=clock.now()).exists():
        user = User.objects.create_user(email, name=name[:200])  # It joins no tenant until it accepts.
    if user is None or not user.is_active or is_linked(user):
        return None
    link(user, subject)
    return user


@transaction.atomic
def link(user: User, subject: str) -> None:
    """In place of the identity that the user had."""
    if not settings.OIDC_ISSUER:
        raise Invalid("subject", "Set OIDC_ISSUER first: a subject belongs to one provider.")
    if linked_user(subject) not in (None, user):
        raise Invalid("subject", "Another user is linked to this subject.")
    SocialAccount.objects.filter(user=user).delete()
    SocialAccount.objects.get_or_create(user=user, provider=PROVIDER, uid=uid(subject))


def uid(subject: str) -> str:
    """A subject is unique only for its issuer, which the operator may change."""
    return hashlib.sha256(f"{settings.OIDC_ISSUER} {subject}".encode()).hexdigest()

"""Emails a tenant's admins, and the operator, about what needs their attention."""

import logging
from collections.abc import Callable
from smtplib import SMTPRecipientsRefused
from uuid import UUID

from django.conf import settings
from django.core import mail
from django.db.models import Q
from django.utils import translation

from conversations.models import Membership, User

logger = logging.getLogger(__name__)


def email_admins(tenant_id: UUID, compose: Callable[[], list[str]]) -> None:
    """`compose` returns the subject and then the paragraphs. It is called in each reader's language."""
    admins = Membership.objects.filter(tenant_id=tenant_id, role=Membership.Role.ADMIN)
    readers = User.objects.filter(Q(id__in=admins.values("user")) | Q(is_superuser=True), is_active=True)
    with mail.get_connection() as connection:
        for user in readers:
            with translation.override(user.language or settings.LANGUAGE_CODE):
                subject, *paragraphs = compose()
            body = "\n\n".join([f"{subject}.", *paragraphs])
            try:
                mail.send_mail(subject_line(subject), body, None, [user.email], connection=connection)
            except SMTPRecipientsRefused:  # A retry would only email the other readers twice.
                logger.warning("The mail server refused the address of user %s", user.id)


def subject_line(subject: str) -> str:
    return settings.ACCOUNT_EMAIL_SUBJECT_PREFIX + " ".join(subject.split())

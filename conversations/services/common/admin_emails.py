"""Emails a tenant's admins, and the operator, about what needs their attention."""

import logging
from collections.abc import Callable
from datetime import timedelta
from smtplib import SMTPRecipientsRefused
from typing import Any
from uuid import UUID

from django.conf import settings
from django.core import mail
from django.db.models import Q, QuerySet
from django.utils import translation

from conversations import clock
from conversations.models import Membership, User

logger = logging.getLogger(__name__)

RETRY_AFTER = timedelta(seconds=45)


def send_next_due(rows: QuerySet[Any], due_column: str, send: Callable[[Any], None]) -> bool:
    """Calls `send` for the row that has been due longest, in one worker only. True if a row was due."""
    now = clock.now()
    due = rows.filter(**{f"{due_column}__lte": now})
    row = due.select_related("tenant").order_by(due_column).first()
    claim = {due_column: now + RETRY_AFTER}
    if row and due.filter(id=row.id).update(**claim):
        try:
            send(row)
        except OSError as error:
            logger.warning(
                "The email about %s %s failed (%s)", row._meta.model_name, row.id, type(error).__name__
            )
        else:
            rows.filter(id=row.id, **claim).update(**{due_column: None})
    return row is not None


def email_admins(tenant_id: UUID, compose: Callable[[], list[str]]) -> None:
    """`compose` gives the subject and then the paragraphs. It is called in each reader's language."""
    admins = Membership.objects.filter(tenant_id=tenant_id, role=Membership.Role.ADMIN)
    readers = User.objects.filter(Q(id__in=admins.values("user")) | Q(is_superuser=True), is_active=True)
    with mail.get_connection() as connection:
        for user in readers:
            with translation.override(user.language or settings.LANGUAGE_CODE):
                subject, *paragraphs = compose()
            body = "\n\n".join([f"{subject}.", *paragraphs])
            try:
                mail.send_mail(subject_line(subject), body, None, [user.email], connection=connection)
            except SMTPRecipientsRefused:  # Trying again would only repeat the others' email.
                logger.warning("The mail server refused the address of user %s", user.id)


def subject_line(subject: str) -> str:
    return settings.ACCOUNT_EMAIL_SUBJECT_PREFIX + " ".join(subject.split())

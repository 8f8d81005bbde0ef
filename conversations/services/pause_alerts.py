"""Emails a tenant's admins, and the operator, when a number pauses."""

import logging
from datetime import timedelta
from smtplib import SMTPRecipientsRefused

from django.conf import settings
from django.core import mail
from django.db.models import Q
from django.utils import translation
from django.utils.translation import gettext as _

from conversations import clock
from conversations.models import Membership, User, WhatsAppAccount
from conversations.whatsapp.errors import CAUSES

logger = logging.getLogger(__name__)

RETRY_AFTER = timedelta(seconds=45)


def send_next_alert() -> bool:
    now = clock.now()
    due = WhatsAppAccount.objects.filter(pause_alert_due_at__lte=now)
    account = due.select_related("tenant").order_by("pause_alert_due_at").first()
    retry_at = now + RETRY_AFTER
    if account and due.filter(id=account.id).update(pause_alert_due_at=retry_at):
        try:
            _email_admins(account)
        except OSError as error:
            logger.warning("The email about paused number %s failed (%s)", account.id, type(error).__name__)
        else:
            WhatsAppAccount.objects.filter(id=account.id, pause_alert_due_at=retry_at).update(
                pause_alert_due_at=None
            )
    return account is not None


def pause_words(account: WhatsAppAccount) -> str:
    cause = CAUSES.get(account.pause_reason)
    return str(cause.words) if cause else account.pause_reason


def _email_admins(account: WhatsAppAccount) -> None:
    logger.warning("Number %s is paused: %s", account.id, account.pause_reason)
    admins = Membership.objects.filter(tenant_id=account.tenant_id, role=Membership.Role.ADMIN)
    with mail.get_connection() as connection:
        for user in User.objects.filter(
            Q(id__in=admins.values("user")) | Q(is_superuser=True), is_active=True
        ):
            with translation.override(user.language or settings.LANGUAGE_CODE):
                subject, body = _words(account)
            try:
                mail.send_mail(subject, body, None, [user.email], connection=connection)
            except SMTPRecipientsRefused:  # Trying again would only repeat the others' email.
                logger.warning("The mail server refused the address of user %s", user.id)


def _words(account: WhatsAppAccount) -> tuple[str, str]:
    names = {"number": account, "tenant": account.tenant}
    subject = _("Sending is paused for %(number)s (%(tenant)s)") % names
    paragraphs = [
        f"{subject}.",
        pause_words(account),
        _("Customers' messages still arrive. Ours are kept for 24 hours, and go once this is mended."),
        f"{settings.PUBLIC_URL}/admin/conversations/whatsappaccount/{account.id}/change/",
    ]
    return settings.ACCOUNT_EMAIL_SUBJECT_PREFIX + " ".join(subject.split()), "\n\n".join(paragraphs)

"""The emails that say that a number has paused, or that events did not reach an endpoint."""

import logging

from django.conf import settings
from django.utils.translation import gettext as _

from conversations import clock
from conversations.models import EventDelivery, EventEndpoint, WhatsAppAccount
from conversations.services.common.admin_emails import email_admins
from conversations.whatsapp.errors import CAUSES

logger = logging.getLogger(__name__)


def pause_message(account: WhatsAppAccount) -> str:
    cause = CAUSES.get(account.pause_reason)
    return str(cause.message) if cause else account.pause_reason


def report_pause(account: WhatsAppAccount) -> None:
    def compose() -> list[str]:
        return [
            _("Sending is paused for %(number)s (%(tenant)s)")
            % {"number": account, "tenant": account.tenant},
            pause_message(account),
            _("Customers' messages still arrive. Ours are kept for 24 hours, and go once this is mended."),
            f"{settings.PUBLIC_URL}/admin/conversations/whatsappaccount/{account.id}/change/",
        ]

    logger.warning("Number %s is paused: %s", account.id, account.pause_reason)
    email_admins(account.tenant_id, compose)


def report_failed_events(endpoint: EventEndpoint) -> None:
    def compose() -> list[str]:
        names = {"endpoint": endpoint.public_name, "tenant": endpoint.tenant}
        return [
            _("Events did not reach %(endpoint)s (%(tenant)s)") % names,
            _("They were tried for 3 days, and are no longer retried. Fix the endpoint, then replay them."),
            f"{settings.PUBLIC_URL}/admin/conversations/eventendpoint/{endpoint.id}/change/",
        ]

    # An admin may have replayed the events meanwhile.
    if endpoint.deliveries.filter(status=EventDelivery.Status.FAILED).exists():
        logger.warning("Events for endpoint %s ran out of retries", endpoint.id)
        email_admins(endpoint.tenant_id, compose)
        EventEndpoint.objects.filter(id=endpoint.id).update(alerted_at=clock.now())

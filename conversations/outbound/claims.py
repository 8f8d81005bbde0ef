"""Turns ready notifications into calls, checking each rule once more just before it goes."""

import time
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from uuid import UUID

from django.conf import settings
from django.db import models

from conversations import clock
from conversations.db.changes import Changes, transaction
from conversations.db.prepared import Prepared, Slot
from conversations.encryption import UnreadableSecret
from conversations.models import Attempt, Notification, Template, WhatsAppAccount
from conversations.models.notifications import Status
from conversations.outbound import leases, queue
from conversations.outbound.pacing import PairPace
from conversations.services.common import handling, window
from conversations.services.contacts.consent import Consents
from conversations.services.numbers import number_health
from conversations.services.sending import outcomes
from conversations.services.templates.usage import needs_consent, template_obstacle
from conversations.services.threads import access, outbox
from conversations.whatsapp.errors import Failure
from conversations.whatsapp.sending import CONNECT_TIMEOUT, request_body

# A call that has not begun this long after its claim is not made: the lease may have moved on.
CLAIM_FRESH_SECONDS = 5
RECORDING_GRACE_SECONDS = 2

_ids = Slot("ids", models.UUIDField)
accounts_by_id = Prepared(lambda: WhatsAppAccount.objects.filter(id__any=_ids))
_templates = Prepared(lambda: Template.objects.filter(id__any=_ids).only("status", "category"))


@dataclass(frozen=True, slots=True)
class Call:
    attempt_id: UUID
    notification_id: UUID
    account_id: UUID
    phone_number_id: str
    token: str = field(repr=False)
    body: bytes = field(repr=False)
    stale_at: float


def claim(
    holder: UUID, candidates: dict[UUID, list[tuple[UUID, UUID]]], pairs: PairPace, calls: list[Call]
) -> None:
    """Appends to `calls`, so that the caller knows of them even if the commit's result is lost."""
    with transaction() as changes:
        held = leases.hold(changes, holder, candidates)
        stale_at = time.monotonic() + CLAIM_FRESH_SECONDS
        chosen = [pair for account_id in held for pair in candidates[account_id]]
        conversations = access.lock_conversations({conversation_id for _, conversation_id in chosen})
        ready = [n for n in queue.still_ready([pk for pk, _ in chosen]) if n.conversation_id in conversations]
        accounts = {account.id: account for account in accounts_by_id.objects(ids=held)}
        now = clock.now()
        for notification in ready:
            notification.conversation = conversations[notification.conversation_id]
        ready = _pass_template_rules(changes, [n for n in ready if _passes_reply_rules(changes, n, now)])
        for notification in ready:
            account = accounts[notification.account_id]
            if account.wait_until and account.wait_until > now:
                continue
            try:
                token = account.access_token
            except UnreadableSecret:
                number_health.pause(changes, account, "secret_unreadable")
                token = ""
            if account.paused_at:  # This one is the probe.
                changes.set(account, wait_until=now + number_health.PAUSED_PROBE_EVERY)
            if wait := pairs.reserve(notification.conversation_id, time.monotonic()):
                changes.set(notification, not_before=now + timedelta(seconds=wait))
            elif token:
                attempt, body = _begin_attempt(changes, notification, now)
                calls.append(
                    Call(
                        attempt.id,
                        notification.pk,
                        account.id,
                        account.phone_number_id,
                        token,
                        body,
                        stale_at,
                    )
                )


def _passes_reply_rules(changes: Changes, notification: Notification, now: datetime) -> bool:
    if handling.is_void(notification):
        outbox.set_status(changes, notification, Status.CANCELLED)
    elif notification.expires_at <= now:
        outcomes.give_up(changes, notification, Failure.of("expired"))
    elif window.shuts_out(notification, now):
        outbox.meet_closed_window(changes, notification)
    return notification.queued


def _pass_template_rules(changes: Changes, ready: list[Notification]) -> list[Notification]:
    templated = [notification for notification in ready if notification.template_id]
    if templated:
        found = {t.id: t for t in _templates.objects(ids={n.template_id for n in templated})}
        pairs = [(n, found.get(n.template_id)) for n in templated]  # type: ignore[arg-type]
        consents = Consents([n.conversation.customer for n, t in pairs if needs_consent(t, n.kind)])
        for notification, template in pairs:
            if code := template_obstacle(
                template, notification.conversation.customer, consents, notification.kind
            ):
                outcomes.give_up(changes, notification, Failure.of(code))
    return [notification for notification in ready if notification.queued]


def _begin_attempt(changes: Changes, notification: Notification, now: datetime) -> tuple[Attempt, bytes]:
    attempt = changes.add(Attempt(notification_id=notification.pk, started_at=now))
    longest = CLAIM_FRESH_SECONDS + CONNECT_TIMEOUT + settings.WHATSAPP_TIMEOUT + RECORDING_GRACE_SECONDS
    changes.set(
        notification,
        attempt_id=attempt.id,
        attempt_count=notification.attempt_count + 1,
        not_before=now,
        call_deadline=now + timedelta(seconds=longest),
    )
    customer = notification.conversation.customer
    address = {"phone": customer.phone, "user_id": customer.user_id}
    return attempt, request_body(notification.content, **address, attempt_id=str(attempt.id))

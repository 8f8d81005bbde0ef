"""When a number may send: pausing, resuming, slowing down, and probing during an outage."""

from datetime import timedelta

from conversations import clock
from conversations.db.changes import Changes, transaction
from conversations.models import Attempt, Event, WhatsAppAccount
from conversations.queues import Queue
from conversations.services.common import representations
from conversations.services.events.emit import emit
from conversations.whatsapp.errors import Failure

ERRORS_BEFORE_PROBING = 5
PAUSED_PROBE_EVERY = timedelta(minutes=5)
# The longest wait between probes. One that may be lost is spent more sparingly.
MAX_PROBE_WAIT = {"no_answer": 30, "meta_unavailable": 10, "meta_failed": 5, "no_connection": 5}
# Meta may accept a message and report these only afterwards, so only a receipt shows them mended.
_REPORTED_BY_RECEIPT = ("payment_problem", "account_restricted", "spam_limit")


def pause(changes: Changes, account: WhatsAppAccount, reason: str) -> None:
    now = clock.now()
    values = {
        "paused_at": now,
        "pause_reason": reason,
        "wait_until": now + PAUSED_PROBE_EVERY,
        "pause_alert_due_at": now,
    }
    # Conditional, so that of several workers only one tells the admins.
    if not account.paused_at and WhatsAppAccount.objects.filter(id=account.id, paused_at=None).update(
        **values
    ):
        changes.set(account, **values)
        data = {"account": representations.account_json(account)}
        emit(changes, Event.Type.ACCOUNT_PAUSED, account.tenant_id, data)


def resume(changes: Changes, account: WhatsAppAccount) -> None:
    values = {
        "paused_at": None,
        "pause_reason": "",
        "resumed_at": clock.now(),
        "wait_until": None,
        "pause_alert_due_at": None,
    }
    WhatsAppAccount.objects.filter(id=account.id).update(**values)  # Also over a pause that we have not read
    changes.set(account, **values, consecutive_errors=0)
    emit(changes, Event.CHANGED, account.tenant_id, None)
    changes.wake(Queue.SENDING)


def resume_number(account: WhatsAppAccount) -> None:
    with transaction() as changes:
        resume(changes, account)


def is_in_outage(account: WhatsAppAccount) -> bool:
    return account.consecutive_errors >= ERRORS_BEFORE_PROBING


def slow_down(changes: Changes, account: WhatsAppAccount, seconds: float) -> None:
    until = clock.now() + timedelta(seconds=seconds)
    changes.set(account, wait_until=max(until, account.wait_until or until))


def note_success(changes: Changes, account: WhatsAppAccount, attempt: Attempt, *, by_receipt: bool) -> None:
    if account.paused_at:
        if attempt.started_at > account.paused_at and (
            by_receipt or account.pause_reason not in _REPORTED_BY_RECEIPT
        ):
            resume(changes, account)
    elif account.consecutive_errors and attempt.status in ("pending", "unknown"):
        if is_in_outage(account):
            changes.set(account, wait_until=None)
        changes.set(account, consecutive_errors=0)


def is_about_the_message(account: WhatsAppAccount, attempt: Attempt) -> bool:
    """Whether this message drew the same pausing error before, and another was delivered in between."""
    if attempt.error_code == "spam_limit":  # It comes and goes for the whole number.
        return False
    earlier = Attempt.objects.filter(notification_id=attempt.notification_id, id__lt=attempt.id)
    last = earlier.order_by("id").last()
    return (
        last is not None
        and last.error_code == attempt.error_code
        and Attempt.objects.filter(
            id__range=(last.id, attempt.id),
            started_at__gt=last.started_at + timedelta(minutes=1),  # Not one that was in flight beside it
            status__in=("delivered", "read"),
            notification__account_id=account.id,
        ).exists()
    )


def note_failed_call(changes: Changes, account: WhatsAppAccount, attempt: Attempt, failure: Failure) -> None:
    longest = MAX_PROBE_WAIT.get(failure.cause.code)
    if longest is None:
        changes.set(account, consecutive_errors=0)  # A clear refusal: Meta is up.
        return
    if is_in_outage(account) and account.wait_until and attempt.started_at < account.wait_until:
        return  # It was already in flight when the outage showed.
    changes.set(account, consecutive_errors=account.consecutive_errors + 1)
    if (probes := account.consecutive_errors - ERRORS_BEFORE_PROBING) >= 0:
        slow_down(changes, account, min(2 ** min(probes, 10), longest))

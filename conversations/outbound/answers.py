from conversations.db.changes import retry_races, transaction
from conversations.models.notifications import Status
from conversations.outbound.claims import Call, accounts_by_id
from conversations.services.sending import outcomes
from conversations.services.threads import access
from conversations.whatsapp.sending import Answer


@retry_races
def record_answers(answered: list[tuple[Call, Answer]]) -> None:
    """One transaction for many calls. Recording the same answers again changes nothing."""
    with transaction() as changes:
        locked = access.lock_conversations_of([call.notification_id for call, _ in answered])
        attempts = outcomes.load_attempts([call.attempt_id for call, _ in answered], locked)
        accounts = {a.id: a for a in accounts_by_id.objects(ids={call.account_id for call, _ in answered})}
        for call, answer in answered:
            attempt = attempts.get(call.attempt_id)
            if attempt is None:
                continue  # Its claim was rolled back, or its customer erased.
            account = accounts[call.account_id]
            if answer.failure:
                outcomes.record_failed_call(changes, account, attempt, answer.failure)
            elif answer.wamid:
                outcomes.record_success(
                    changes, account, attempt, Status.SENT, answer.wamid, by_receipt=False
                )

"""Permanently erases one person's conversations, files, events, campaign rows and stored webhooks."""

from collections import Counter

import orjson
from django.db.models import F, Q
from django.db.models.functions import Greatest

from conversations import clock
from conversations.db.changes import Raced, retry_races, transaction
from conversations.models import (
    Campaign,
    CampaignRow,
    Customer,
    Event,
    IdempotencyKey,
    Notification,
    StoredWebhook,
    User,
)
from conversations.services.common import audit
from conversations.services.common.locks import wait_for_lock
from conversations.services.common.representations import Json
from conversations.services.events.emit import emit
from conversations.services.media.deletion import discard_unused
from conversations.services.privacy import person_search
from conversations.services.privacy.personal_data import Person
from conversations.services.privacy.personal_webhooks import webhooks_about
from conversations.services.sending import idempotency
from conversations.services.threads import access


@retry_races
def erase(person: Person, *, by: User | None, forget_opt_out: bool = False) -> None:
    """An opt-out stays by default, or the next campaign would reach them again."""
    with transaction() as changes:
        # These locks are taken in the same order as workers take them, to avoid a deadlock.
        wait_for_lock("webhooks")
        campaigns = Campaign.objects.filter(id__in=person.campaign_rows().values("campaign"))
        list(campaigns.select_for_update(no_key=True).order_by("id").values_list("id"))
        person = person_search.find(
            person.tenant_id, person.searched_phone_key, *(c.id for c in person.conversations)
        )
        locked = access.lock_conversations([conversation.id for conversation in person.conversations])
        if len(locked) != len(person.conversations):
            raise Raced

        files = person.file_ids()
        _drop_from_webhooks(person)
        _blank_stored_answers(person)
        person.events().delete()
        _drop_from_campaigns(person)
        latest = person.consents().order_by("changed_at", "opted_out").last()
        if forget_opt_out or not (latest and latest.opted_out):
            person.consents().delete()
        Customer.objects.filter(conversation__in=locked).delete()
        discard_unused(changes, files)
        for conversation_id in locked:
            emit(changes, Event.CHANGED, person.tenant_id, None, conversation_id)
        person.record(audit.Action.ERASED, by)


def _drop_from_webhooks(person: Person) -> None:
    """Other people's items keep their place in the queue."""
    for webhook, _, others in list(webhooks_about(person)):
        if not others:
            webhook.delete()
            continue
        webhook.body = orjson.dumps({"entry": [orjson.loads(item.as_body())["entry"][0] for item in others]})
        if isinstance(webhook, StoredWebhook):
            webhook.size = len(webhook.body)
        webhook.save()


def _drop_from_campaigns(person: Person) -> None:
    counted = person.campaign_rows().exclude(state__in=CampaignRow.LEFT_OUT)
    for campaign_id, rows in Counter(counted.values_list("campaign", flat=True)).items():
        Campaign.objects.filter(id=campaign_id).update(
            recipient_count=Greatest(F("recipient_count") - rows, 0)
        )
    person.campaign_rows().delete()


def _blank_stored_answers(person: Person) -> None:
    """Blanks the answers stored for idempotency keys. The keys stay, so that a retry sends nothing."""
    cutoff = clock.now() - 2 * idempotency.KEPT_FOR
    recent = Notification.objects.filter(
        Q(created_at__gte=cutoff) | Q(due_at__gte=cutoff),  # A resend makes an old one due again.
        conversation__in=person.conversations,
    )
    ids = {str(pk) for pk in recent.values_list("pk", flat=True)}

    def blanked(answer: Json) -> Json:
        if "results" in answer:
            return {**answer, "results": [blanked(result) for result in answer["results"]]}
        if answer.get("notification_id") in ids:
            return {name: answer[name] for name in ("notification_id", "status")}
        if "error" in answer and any(
            phone.is_typed_in(answer["error"]["message"]) for phone in person.phones
        ):
            return {"error": {**answer["error"], "message": "The details were erased."}}
        return answer

    keys = IdempotencyKey.objects.filter(tenant=person.tenant_id)
    for key in keys.filter(Q(answer__notification_id__in=ids) | Q(answer__has_key="results")).iterator(100):
        if (answer := blanked(key.answer)) != key.answer:
            keys.filter(id=key.id).update(answer=answer)

"""Erases one person for good: conversations, files, events, campaign rows and stored webhooks."""

import orjson
from django.db.models import F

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
from conversations.services import access, audit, discarded_files, events, idempotency, personal_data
from conversations.services.personal_data import Person
from conversations.services.personal_webhooks import webhooks_about
from conversations.services.turns import wait_for_turn


@retry_races
def erase(person: Person, *, by: User | None, forget_opt_out: bool = False) -> None:
    """An opt-out stays by default, or the next campaign would reach them again."""
    with transaction() as changes:
        # The locks, in the order in which workers take them.
        wait_for_turn("webhooks")
        campaigns = Campaign.objects.filter(id__in=person.campaign_rows().values("campaign"))
        list(campaigns.select_for_update(no_key=True).order_by("id").values_list("id"))
        person = personal_data.find(person.tenant_id, person.phone_key, *(c.id for c in person.conversations))
        locked = access.lock_conversations([conversation.id for conversation in person.conversations])
        if len(locked) != len(person.conversations):
            raise Raced

        files = person.file_ids()
        _drop_from_webhooks(person)
        _blank_first_answers(person)
        person.events().delete()
        _drop_from_campaigns(person)
        latest = person.consents().order_by("changed_at", "opted_out").last()
        if forget_opt_out or not (latest and latest.opted_out):
            person.consents().delete()
        Customer.objects.filter(conversation__in=locked).delete()
        discarded_files.discard_unused(changes, files)
        for conversation_id in locked:
            events.emit(changes, Event.CHANGED, person.tenant_id, None, conversation_id)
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
    counted = person.campaign_rows().exclude(state__in=CampaignRow.LEFT_OUT).values("campaign")
    Campaign.objects.filter(id__in=counted, recipient_count__gt=0).update(
        recipient_count=F("recipient_count") - 1
    )
    person.campaign_rows().delete()


def _blank_first_answers(person: Person) -> None:
    """The keys stay, or a caller that retries would message the customer again."""
    recent = Notification.objects.filter(
        conversation__in=person.conversations, created_at__gte=clock.now() - 2 * idempotency.KEPT_FOR
    )
    if ids := [str(pk) for pk in recent.values_list("pk", flat=True)]:
        for key in IdempotencyKey.objects.filter(tenant=person.tenant_id, answer__notification_id__in=ids):
            key.answer = {name: key.answer[name] for name in ("notification_id", "status")}
            key.save(update_fields=["answer"])

from datetime import timedelta

import pytest
from django.contrib.sessions.models import Session

from conversations import clock
from conversations.maintenance import pruning
from conversations.models import (
    Attempt,
    Campaign,
    Customer,
    Event,
    EventDelivery,
    EventEndpoint,
    IdempotencyKey,
    MediaFile,
    Message,
    Notification,
    UnappliedWebhook,
)
from conversations.services.sending import notifications
from tests.support import campaigns
from tests.support.api import Api
from tests.support.commands import PDF, run, send_pdf, tables_that_mention
from tests.support.world import ANA, incoming

LUIS = "+593990000002"


@pytest.fixture
def prune_on_day(time_machine):
    start = clock.now()

    def prune(day):
        time_machine.move_to(start + timedelta(days=day, hours=1))
        run("prune")

    return prune


def test_each_kind_of_row_goes_on_its_day_and_messages_stay(world, shop, client, prune_on_day, monkeypatch):
    monkeypatch.setattr(pruning, "BATCH", 2)
    endpoint = EventEndpoint.objects.create(tenant=shop.tenant, url="https://example.com/events")
    client.force_login(shop.add_staff().user)
    shop.reply(shop.write(), idempotency_key="once")
    shop.post(shop.change(messages=[incoming(timestamp="never")]))
    world.work()
    assert endpoint.deliveries.exists()
    last_days = {
        Event.objects.filter(type=Event.CHANGED): 0,
        IdempotencyKey.objects.all(): 7,
        Session.objects.all(): 13,
        Event.objects.exclude(type=Event.CHANGED): 29,
        EventDelivery.objects.all(): 29,
        UnappliedWebhook.objects.all(): 29,
        Message.objects.all(): 9999,
    }
    counts = {rows: rows.count() for rows in last_days}
    assert all(counts.values())
    for day in (0, 1, 7, 8, 13, 14, 29, 30, 3000):
        prune_on_day(day)
        for rows, last_day in last_days.items():
            assert rows.count() == (counts[rows] if day <= last_day else 0), (rows.model, day)


def test_only_attempts_that_came_to_nothing_are_pruned(world, shop, prune_on_day):
    conversation = shop.write()
    world.meta.add_fault("error", code=131026)
    failed, delivered = shop.reply(conversation), shop.reply(conversation)
    world.work()
    before = list(Notification.objects.order_by("pk").values())
    prune_on_day(29)
    assert Attempt.objects.count() == 2
    prune_on_day(30)
    assert Attempt.objects.get().notification_id == delivered.pk
    assert list(Notification.objects.order_by("pk").values()) == before
    assert Notification.objects.get(pk=failed.pk).error_code == "undeliverable"


def test_an_upload_that_was_never_sent_goes_after_a_month(shop, prune_on_day, media_folder):
    conversation = send_pdf(shop)
    Api(shop.key).upload(conversation, PDF, "nunca.pdf")
    prune_on_day(29)
    assert MediaFile.objects.count() == 2
    prune_on_day(30)
    assert [path for path in media_folder.rglob("*") if path.is_file()] == [
        media_folder / MediaFile.objects.get().file.name
    ]


def test_retention_forgets_a_tenants_old_messages_and_then_the_customer(
    world, shop, other_shop, prune_on_day, media_folder
):
    shop.tenant.retention_days = 40
    shop.tenant.save()
    shop.reply(send_pdf(shop), "Antigua")
    campaigns.draft(shop, f"nombre,celular\nAna,{ANA}\n")
    shop.write("Antigua", phone=LUIS)
    later = {
        "to": LUIS,
        "template": "seguimiento",
        "parameters": ["Luis"],
        "send_at": clock.now() + timedelta(days=60),
    }
    scheduled = notifications.notify(shop.agent, notifications.NewNotification(**later))["notification_id"]
    other_shop.write("De otra empresa", phone="+593990000003")
    world.work()
    prune_on_day(39)
    assert (Message.objects.count(), Campaign.objects.count()) == (5, 1)
    prune_on_day(40)
    assert tables_that_mention(ANA[1:], "Antigua") == set()
    assert not [path for path in media_folder.rglob("*") if path.is_file()]
    assert str(Message.objects.get(tenant=shop.tenant).id) == scheduled
    assert Customer.objects.get(tenant=shop.tenant).phone == LUIS
    assert Message.objects.filter(tenant=other_shop.tenant).count() == 1


def test_a_campaign_row_with_no_readable_phone_goes_after_a_month(shop, prune_on_day):
    campaign = campaigns.draft(shop, f"nombre;celular\nAna;{ANA}\nZambrano;5,9399E+11\n")
    prune_on_day(29)
    assert campaign.rows.count() == 2
    prune_on_day(30)
    assert campaign.rows.get().phone == ANA


def test_a_round_with_nothing_to_do_only_reads(db, django_assert_num_queries):
    with django_assert_num_queries(10):
        assert not pruning.prune()

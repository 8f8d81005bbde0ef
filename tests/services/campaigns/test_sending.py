import threading
from datetime import timedelta

import pytest
import time_machine
from django.db import connection
from django.test.utils import CaptureQueriesContext

from conversations import clock
from conversations.models import Campaign, CampaignRow, Notification, Template
from conversations.services.campaigns import controls, drafts, feeder, lookup
from conversations.services.common.refusals import NotFound, Refusal
from conversations.services.sending import notifications
from tests.support.campaigns import draft, feed, people, progress, reached, run, set_number, shown, started


def test_a_draft_sends_nothing_and_a_double_start_sends_once(world, shop):
    campaign = draft(shop, people(3))
    run(world)
    assert not reached(shop)
    for _ in range(3):
        controls.start(shop.agent, campaign.id)
        run(world)
    assert reached(shop) == {"01": 1, "02": 1, "03": 1}
    assert shown(campaign)["status"] == "completed"
    assert progress(campaign) == {"read": 3}
    assert {n.message.author for n in Notification.objects.filter(api_key=shop.api_key)} == {"campaign"}


@pytest.mark.django_db(transaction=True)
def test_racing_starts_and_feeders_queue_each_row_once(shop):
    campaign = draft(shop, people(230))

    def race():
        controls.start(shop.agent, campaign.id)
        while feeder.feed_next_campaign():
            pass
        connection.close()

    threads = [threading.Thread(target=race) for _ in range(4)]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    feed()
    assert (
        Notification.objects.count() == Notification.objects.values("conversation").distinct().count() == 230
    )


def test_a_crash_while_feeding_neither_loses_nor_doubles(world, shop, monkeypatch):
    started(shop, 2)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(feeder, "_look_again", lambda changes, *_: (changes.flush(), 1 / 0))
        feed()
    run(world)
    assert reached(shop) == {"01": 1, "02": 1}


def test_only_a_few_seconds_of_it_are_in_the_queue(shop):
    set_number(shop, throughput=2)
    campaign = started(shop, 20)
    feed()
    feed()
    assert progress(campaign) == {"pending": 6, "waiting": 14}
    assert shown(campaign)["waiting_for"]["code"] == "throughput"


def test_feeding_costs_the_same_queries_for_any_batch(shop):
    counts = []
    for size, first in ((1, 1), (2, 10), (60, 100)):
        campaign = started(shop, size, first=first)
        with CaptureQueriesContext(connection) as queries:
            feeder.feed_next_campaign()
        counts.append(len(queries))
        controls.cancel(shop.agent, campaign.id)
    assert counts[1] == counts[2] < 30


def test_a_pause_holds_back_what_was_queued_and_a_resume_sends_it_once(world, shop):
    campaign = started(shop, 3)
    feed()
    controls.pause(shop.agent, campaign.id)
    run(world)
    assert not reached(shop)
    assert progress(campaign) == {"waiting": 3}
    controls.start(shop.agent, campaign.id)
    run(world)
    assert reached(shop) == {"01": 1, "02": 1, "03": 1}
    assert Notification.objects.count() == 3
    assert progress(campaign) == {"read": 3}


def test_a_cancelled_campaign_sends_no_more_and_cannot_start(world, shop):
    set_number(shop, throughput=1)
    campaign = started(shop, 5)
    feed()
    controls.cancel(shop.agent, campaign.id)
    with pytest.raises(Refusal, match="cancelled"):
        controls.start(shop.agent, campaign.id)
    run(world)
    assert not reached(shop)
    assert progress(campaign) == {"cancelled": 5}


def test_a_call_in_flight_at_a_cancel_is_not_tried_again(shop):
    campaign = started(shop, 1)
    feed()
    Notification.objects.update(call_deadline=clock.now() + timedelta(seconds=30))
    controls.cancel(shop.agent, campaign.id)
    assert progress(campaign) == {"pending": 1}
    Notification.objects.update(call_deadline=None)
    feed()
    assert progress(campaign) == {"cancelled": 1}
    assert Campaign.objects.get().look_at is None


def test_a_scheduled_campaign_waits_for_its_time_even_if_started_again(shop):
    later = clock.now() + timedelta(hours=2)
    campaign = controls.start(shop.agent, draft(shop, people(1)).id, later)
    controls.pause(shop.agent, campaign.id)
    assert controls.start(shop.agent, campaign.id).status == "scheduled"
    feed()
    assert progress(campaign) == {"waiting": 1}
    with time_machine.travel(later):
        feed()
    assert progress(campaign) == {"pending": 1}


@pytest.mark.parametrize("template", ["promocion", "seguimiento"])
def test_baja_stops_a_campaign_of_any_category_up_to_the_last_moment(world, shop, template):
    shop.configure(confirm_consent=False)
    campaign = started(shop, 3, template)
    shop.write("BAJA", phone="+593990000001")
    feed()
    shop.write("baja.", phone="+593990000002")
    shop.write("Quiero dar de baja mi plan", phone="+593990000003")
    run(world)
    assert reached(shop) == {"03": 1}
    assert progress(campaign) == {"opted_out": 2, "read": 1}


def test_a_paused_template_pauses_the_campaign_and_burns_no_row(world, shop):
    campaign = started(shop, 2)
    feed()
    Template.objects.update(status="PAUSED")
    run(world)
    assert (shown(campaign)["status"], shown(campaign)["waiting_for"]["code"]) == ("paused", "template")
    with pytest.raises(Refusal, match="not approved"):
        controls.start(shop.agent, campaign.id)
    Template.objects.update(status="APPROVED")
    controls.start(shop.agent, campaign.id)
    run(world)
    assert reached(shop) == {"01": 1, "02": 1}


def test_campaigns_and_notifications_share_the_daily_limit(world, shop):
    set_number(shop, daily_limit=5)
    notifications.notify(
        shop.agent, notifications.NewNotification("0990000099", "seguimiento", parameters=["A"])
    )
    first, second = started(shop, 3), started(shop, 3, first=11)
    run(world)
    assert reached(shop).total() == 5
    assert progress(first) == {"read": 3}
    waiting = shown(second)["waiting_for"]
    assert waiting["code"] == "daily_limit"
    assert waiting["until"] > clock.utc_timestamp(clock.now() + timedelta(hours=23))
    with time_machine.travel(clock.now() + timedelta(hours=25)):
        feed()
    assert progress(second) == {"read": 1, "pending": 2}


def test_a_paused_number_is_given_one_message_to_probe_with(shop):
    set_number(shop, paused_at=clock.now())
    campaign = started(shop, 4)
    feed()
    assert progress(campaign) == {"pending": 1, "waiting": 3}
    assert shown(campaign)["waiting_for"]["code"] == "number"


def test_a_test_goes_to_the_tester_and_is_no_part_of_the_results(world, shop):
    campaign = draft(shop, people(2))
    drafts.send_test(shop.add_staff(), campaign.id, "0990000077")
    run(world)
    assert reached(shop) == {"77": 1}
    assert "Cliente 1" in str(shop.delivered())
    assert progress(campaign) == {"waiting": 2}


def test_only_a_draft_can_be_discarded(shop):
    kept, unwanted = started(shop, 1), draft(shop, people(2))
    with pytest.raises(Refusal, match="Only a draft"):
        drafts.discard(shop.agent, kept.id)
    drafts.discard(shop.agent, unwanted.id)
    feed()
    assert [row.campaign_id for row in CampaignRow.objects.all()] == [kept.id]


def test_another_tenant_cannot_touch_it(shop, other_shop):
    campaign = draft(shop, people(1))
    for action in (lookup.get_campaign, controls.start, controls.pause, controls.cancel, drafts.discard):
        with pytest.raises(NotFound):
            action(other_shop.agent, campaign.id)


def test_a_campaign_that_cannot_be_fed_holds_back_no_other(world, shop, other_shop):
    started(shop, 1)
    started(other_shop, 1)
    Template.objects.filter(tenant=shop.tenant).update(components=["not an object"])
    with pytest.raises(AttributeError):
        feeder.feed_next_campaign()
    feeder.feed_next_campaign()
    world.work()
    assert reached(other_shop) == {"01": 1}


def test_a_refusal_that_comes_after_a_cancel_is_not_retried(world, shop):
    world.meta.add_fault("failed_receipt", code=130429)
    campaign = started(shop, 1)
    feed()
    world.send()
    controls.cancel(shop.agent, campaign.id)
    world.work()
    with time_machine.travel(clock.now() + timedelta(seconds=5)):
        world.work()
    assert (reached(shop), progress(campaign)) == ({}, {"cancelled": 1})

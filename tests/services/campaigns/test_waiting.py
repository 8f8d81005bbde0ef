"""A passing condition makes rows wait, and the campaign says which."""

from contextlib import suppress
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conversations import clock
from conversations.models import Notification, Template, WhatsAppAccount
from conversations.services.campaigns import controls, drafts, resending
from conversations.services.common.refusals import Refusal
from conversations.services.numbers import number_health
from tests.support.campaigns import (
    draft,
    feed,
    people,
    progress,
    reached,
    run,
    set_number,
    set_wording,
    shown,
    started,
    values_sent,
)

EACH_ONCE = {"01": 1, "02": 1, "03": 1}


def state(campaign):
    found = shown(campaign)
    return found["status"], found["waiting_for"] and found["waiting_for"]["code"]


def resend(shop, campaign, status):
    resending.resend(shop.agent, campaign.id, resending.RowChoice(status))


def test_a_template_that_meta_pauses_and_reinstates_costs_no_row(world, shop):
    campaign = started(shop, 3)
    feed()
    world.meta.set_template_status(shop.account.waba_id, "seguimiento", "PAUSED")
    world.work()  # The dispatcher meets the queued messages before the feeder does.
    run(world)
    assert (state(campaign), progress(campaign)) == (("paused", "template"), {"waiting": 3})
    world.meta.set_template_status(shop.account.waba_id, "seguimiento", "REINSTATED")
    world.work()
    controls.start(shop.agent, campaign.id)
    run(world)
    assert (reached(shop), progress(campaign)) == (EACH_ONCE, {"read": 3})


@pytest.mark.parametrize("code", [132015, 132001, 132000, 131064])
def test_a_refusal_of_the_template_with_no_webhook_pauses_the_campaign(world, shop, code):
    set_number(shop, throughput=30)
    world.meta.add_fault("error", code=code, count=None)
    campaign = started(shop, 3)
    run(world)
    assert (state(campaign), progress(campaign)) == (("paused", "template"), {"waiting": 3})
    assert "Meta refused the template" in shown(campaign)["waiting_for"]["message"]
    world.meta.clear_faults()
    controls.start(shop.agent, campaign.id)
    run(world)
    assert (reached(shop), Notification.objects.count()) == (EACH_ONCE, 3)


def test_a_message_that_meta_drops_after_the_campaign_completed_waits_too(world, shop):
    world.meta.add_fault("failed_receipt", code=132015)
    campaign = started(shop, 3)
    feed()
    world.send()
    feed()
    assert state(campaign) == ("completed", None)
    run(world)
    assert (state(campaign), progress(campaign)) == (("paused", "template"), {"waiting": 1, "read": 2})
    controls.start(shop.agent, campaign.id)
    run(world)
    assert reached(shop) == EACH_ONCE


def test_a_refusal_that_comes_during_a_pause_is_retried_only_after_it(world, shop, time_machine):
    world.meta.add_fault("failed_receipt", code=130429)
    campaign = started(shop, 1)
    feed()
    world.send()
    controls.pause(shop.agent, campaign.id)
    world.work()
    time_machine.move_to(clock.now() + timedelta(seconds=5))
    run(world)
    assert (reached(shop), progress(campaign)) == ({}, {"waiting": 1})


def test_a_number_that_is_paused_for_two_days_costs_no_row(world, shop, time_machine):
    campaign = started(shop, 3)
    feed()
    set_number(shop, paused_at=clock.now(), wait_until=clock.now() + timedelta(days=9))
    time_machine.move_to(clock.now() + timedelta(days=2))
    run(world)
    assert (state(campaign), progress(campaign)) == (("running", "number"), {"pending": 3})
    number_health.resume_number(WhatsAppAccount.objects.get())
    run(world)
    assert reached(shop) == EACH_ONCE


@pytest.mark.parametrize("first", ["dispatcher", "feeder"])
def test_rows_that_pass_the_deadline_are_not_sent_until_someone_asks(world, shop, time_machine, first):
    set_number(shop, throughput=1, daily_limit=2)
    campaign = started(shop, 3)
    feed()
    time_machine.move_to(clock.now() + timedelta(days=3, seconds=1))
    if first == "dispatcher":
        world.work()
    run(world)
    assert (state(campaign), progress(campaign), reached(shop)) == (("completed", None), {"not_sent": 3}, {})
    set_number(shop, throughput=80, daily_limit=None)
    resend(shop, campaign, "not_sent")
    run(world)
    assert (state(campaign), reached(shop)) == (("completed", None), EACH_ONCE)


def test_a_limit_that_outlasts_the_deadline_promises_nothing(world, shop):
    set_number(shop, daily_limit=1)
    deadline = clock.now() + timedelta(seconds=20)
    campaign = controls.start(shop.agent, draft(shop, people(2)).id, not_after=deadline)
    run(world)
    assert "no room before" in shown(campaign)["waiting_for"]["message"]
    campaign.refresh_from_db()
    assert campaign.look_at == deadline


def test_a_paused_campaign_ends_at_its_deadline(shop, time_machine):
    campaign = draft(shop, people(1))
    controls.start(shop.agent, campaign.id, not_after=clock.now() + timedelta(hours=1))
    controls.pause(shop.agent, campaign.id)
    time_machine.move_to(clock.now() + timedelta(hours=2))
    with pytest.raises(Refusal, match="must be later than now"):
        controls.start(shop.agent, campaign.id)
    feed()
    assert (state(campaign), progress(campaign)) == (("completed", None), {"not_sent": 1})


def test_an_earlier_deadline_also_stops_what_is_queued(world, shop, time_machine):
    campaign = started(shop, 1)
    feed()
    controls.reschedule(shop.agent, campaign.id, not_after=clock.now() + timedelta(minutes=1))
    feed()
    time_machine.move_to(clock.now() + timedelta(minutes=2))
    world.work()
    assert not reached(shop)


def test_resending_failures_leaves_the_rows_that_were_not_sent(world, shop, time_machine):
    set_number(shop, daily_limit=1)
    world.meta.add_fault("error", code=131026)
    campaign = started(shop, 3)
    feed()
    world.work()
    time_machine.move_to(clock.now() + timedelta(days=4))
    feed()
    resend(shop, campaign, "failed")
    run(world)
    assert (reached(shop), progress(campaign)) == ({"01": 1}, {"read": 1, "not_sent": 2})


def test_an_unconfirmed_message_that_turns_out_delivered_is_not_sent_again(world, shop):
    world.meta.add_fault("server_error", delivered=True)
    campaign = started(shop, 1)
    feed()
    world.send()
    assert progress(campaign) == {"unknown": 1}
    resend(shop, campaign, "unknown")
    world.apply_webhooks()
    run(world)
    assert (reached(shop), progress(campaign)) == ({"01": 1}, {"read": 1})


def test_a_cancel_leaves_a_row_that_was_to_be_resent_as_failed(world, shop):
    world.meta.add_fault("error", code=131026)
    campaign = started(shop, 1)
    run(world)
    resend(shop, campaign, "failed")
    controls.cancel(shop.agent, campaign.id)
    run(world)
    assert (reached(shop), progress(campaign)) == ({}, {"failed": 1})


@pytest.mark.parametrize("code", [131016, 131000, 131057])
def test_an_outage_is_named_and_fails_no_row(world, shop, time_machine, code):
    world.meta.add_fault("error", code=code, count=None)
    campaign = started(shop, 3)
    for _ in range(14):
        time_machine.move_to(clock.now() + timedelta(seconds=70))
        feed()
        world.work()
    feed()
    assert (state(campaign), progress(campaign)) == (("running", "meta"), {"pending": 3})
    world.meta.clear_faults()
    time_machine.move_to(clock.now() + timedelta(seconds=70))
    run(world)
    assert reached(shop) == EACH_ONCE


def test_one_message_that_meta_cannot_send_still_fails(world, shop, time_machine):
    world.meta.add_fault("error", code=131000, count=None, to="593990000001")
    campaign = started(shop, 2)
    for _ in range(5):
        time_machine.move_to(clock.now() + timedelta(seconds=70))
        run(world)
    assert progress(campaign) == {"failed": 1, "read": 1}


def test_a_campaign_that_no_worker_feeds_says_so(shop, time_machine):
    campaign = started(shop, 1)
    feed()
    time_machine.move_to(clock.now() + timedelta(minutes=2))
    assert state(campaign) == ("running", "worker")


def test_a_scheduled_campaign_whose_template_gains_a_value_can_be_mended(world, shop):
    campaign = draft(shop, "nombre,celular,hora\nAna,0990000001,8:00")
    controls.start(shop.agent, campaign.id, clock.now() + timedelta(hours=1))
    set_wording(shop, "Hola {{1}}, te esperamos a las {{2}}.")
    assert state(campaign) == ("scheduled", "template")
    drafts.remap(shop.agent, campaign.id, {"2": "hora"})
    assert state(campaign) == ("scheduled", None)
    controls.start(shop.agent, campaign.id, clock.now())
    run(world)
    assert values_sent(shop) == [["Ana", "8:00"]]


def test_mending_midway_changes_only_what_has_not_gone(world, shop):
    set_number(shop, daily_limit=1)
    rows = "nombre,celular,hora\nAna,0990000001,8:00\nEva,0990000002,9:00\nAna,0990000001,8:00"
    campaign = controls.start(shop.agent, draft(shop, rows).id)
    run(world)
    set_number(shop, daily_limit=None)
    feed()
    set_wording(shop, "Hola {{1}}, te esperamos a las {{2}}.")
    run(world)
    assert state(campaign) == ("paused", "template")
    with pytest.raises(Refusal, match="Set the columns again"):
        controls.start(shop.agent, campaign.id)
    with pytest.raises(Refusal, match="cannot change"):
        drafts.remap(shop.agent, campaign.id, {"phone": "hora", "parameters": [1, 1]})
    drafts.remap(shop.agent, campaign.id, {"2": "hora"})
    controls.start(shop.agent, campaign.id)
    feed()  # This round only sets aside the message that was made for the old template.
    run(world)
    assert (values_sent(shop), progress(campaign)) == ([["Ana"], ["Eva", "9:00"]], {"read": 2})


def test_values_that_trade_places_in_the_template_are_never_swapped(world, shop):
    set_wording(shop, "Hola {{nombre}}, ven el {{dia}}.")
    campaign = controls.start(shop.agent, draft(shop, "nombre,dia,celular\nAna,lunes,0990000001").id)
    set_wording(shop, "El {{dia}} te esperamos, {{nombre}}.")
    run(world)
    assert (state(campaign), reached(shop)) == (("paused", "template"), {})


def test_an_interrupted_mapping_sends_nothing_and_loses_nothing(shop, monkeypatch):
    campaign = draft(shop, people(2))
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(drafts, "_count_recipients", lambda campaign: 1 / 0)
        drafts.remap(shop.agent, campaign.id)
    with pytest.raises(Refusal, match="not checked"):
        controls.start(shop.agent, campaign.id)
    drafts.remap(shop.agent, campaign.id)
    assert controls.start(shop.agent, campaign.id).recipient_count == 2


STEPS = ("feed", "send", "work", "pause", "resume", "resend", "wait", 132015, 131026, 130429, "drop", "block")


@settings(max_examples=12)
@given(steps=st.lists(st.sampled_from(STEPS), min_size=6, max_size=14))
def test_whatever_happens_each_row_is_counted_once_and_reached_once(world, time_machine, steps):
    shop = world.add_shop(daily_limit=None)
    campaign, template = started(shop, 3), Template.objects.filter(tenant=shop.tenant)

    def resend_all():
        for status in resending.RESENDABLE:
            resend(shop, campaign, status)

    def wait(duration):
        time_machine.move_to(clock.now() + duration)

    def resume():
        template.update(status="APPROVED")
        controls.start(shop.agent, campaign.id)

    actions = {
        "feed": feed,
        "send": world.send,
        "work": world.work,
        "pause": lambda: controls.pause(shop.agent, campaign.id),
        "resume": resume,
        "resend": resend_all,
        "wait": lambda: wait(timedelta(days=2)),
        "drop": lambda: world.meta.add_fault("failed_receipt", code=132015),
        "block": lambda: template.update(status="PAUSED"),
    }
    for step in steps:
        with suppress(Refusal):
            actions[step]() if step in actions else world.meta.add_fault("error", code=step)
        counts = progress(campaign).values()
        assert sum(counts) == 3 and min(counts) > 0
    world.meta.clear_faults()
    for _ in range(2):
        wait(timedelta(minutes=2))
        run(world)
        resend_all()
        resume()
    run(world)
    assert (reached(shop), progress(campaign)) == (EACH_ONCE, {"read": 3})

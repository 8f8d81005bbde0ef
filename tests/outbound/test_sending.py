"""What happens to a reply under each of Meta's faults. Counts come from the sandbox's log."""

from datetime import timedelta

import pytest

from conversations import clock
from conversations.db.changes import transaction
from conversations.models import (
    Attempt,
    Event,
    Notification,
    SendingLease,
    StoredWebhook,
    WhatsAppAccount,
)
from conversations.outbound import leases, queue
from conversations.outbound.claims import claim
from conversations.outbound.deadlines import meet_deadlines
from conversations.outbound.pacing import PairPace
from conversations.services.inbox import actions
from conversations.services.numbers import connecting, number_health
from conversations.services.sending import notifications, resending
from conversations.services.sending.notifications import NewNotification
from tests.support.stack import free_port
from tests.support.world import ANA


@pytest.fixture
def later(world, time_machine):
    def work_after(**interval):
        time_machine.move_to(clock.now() + timedelta(**interval))
        world.work()

    return work_after


def state(notification):
    notification.refresh_from_db()
    return notification.status, notification.error_code


def texts(shop):
    return [body["text"]["body"] for body in shop.delivered()]


def claim_and_die(shop):
    """As a worker that is killed between its claim and the answer."""
    holder, calls = clock.new_id(), []
    claim(holder, {shop.account.id: queue.candidates(shop.account.id, 10)}, PairPace(), calls)
    return holder, calls


def test_a_reply_goes_with_its_attempts_id_and_becomes_read(world, shop):
    reply = shop.reply(shop.write())
    world.work()
    (body,) = shop.delivered()
    attempt = reply.attempts.get()
    assert (body["to"], body["biz_opaque_callback_data"]) == (ANA, str(attempt.id))
    assert (state(reply), attempt.pricing_category) == (("read", ""), "service")


def test_no_answer_is_unknown_blocks_nothing_and_a_receipt_settles_it(world, shop, settings, later):
    settings.WHATSAPP_TIMEOUT = 0.5
    world.meta.add_fault("timeout")
    conversation = shop.write()
    first, second = shop.reply(conversation, "uno"), shop.reply(conversation, "dos")
    world.send()
    assert (state(first), state(second)) == (("unknown", "no_answer"), ("sent", ""))
    later(minutes=5)
    assert (state(first), texts(shop)) == (("read", ""), ["uno", "dos"])


@pytest.mark.parametrize(
    "fault",
    [
        {"kind": "server_error", "delivered": False},
        {"kind": "disconnect", "delivered": False},
        {"kind": "error", "code": 1, "http_status": 500},
        {"kind": "error", "code": 999999, "http_status": 503},
    ],
)
def test_an_unknown_is_sent_again_only_on_purpose(world, shop, fault, later):
    world.meta.add_fault(**fault)
    reply = shop.reply(shop.write())
    world.work()
    later(hours=1)
    assert (state(reply)[0], len(world.meta.log())) == ("unknown", 1)
    resending.resend(shop.agent, reply.pk)
    world.work()
    assert (state(reply)[0], texts(shop), reply.attempts.count()) == ("read", ["Claro"], 2)


@pytest.mark.parametrize("code", [130429, 131056, 131016, 131000, 80007, 131057])
def test_a_sure_refusal_is_retried_in_order(world, shop, code, later):
    world.meta.add_fault("error", code=code)
    conversation = shop.write()
    first, _ = shop.reply(conversation, "uno"), shop.reply(conversation, "dos")
    world.work()
    assert (state(first)[0], len(world.meta.log())) == ("pending", 1)
    later(seconds=61)
    assert (state(first), texts(shop)) == (("read", ""), ["uno", "dos"])


def test_a_retryable_error_in_a_receipt_is_retried_too(world, shop, later):
    world.meta.add_fault("failed_receipt", code=130429)
    reply = shop.reply(shop.write())
    world.work()
    later(seconds=2)
    assert (state(reply)[0], texts(shop)) == ("read", ["Claro"])


def test_an_unexplained_failure_is_retried_only_a_few_times(world, shop, later):
    world.meta.add_fault("error", code=131000, count=None)
    reply = shop.reply(shop.write())
    for _ in range(6):
        later(seconds=70)
    assert (state(reply), len(world.meta.log())) == (("failed", "meta_failed"), 4)


def test_no_connection_is_retried(world, shop, settings, later):
    reply = shop.reply(shop.write())
    graph_url, settings.WHATSAPP_GRAPH_URL = (
        settings.WHATSAPP_GRAPH_URL,
        f"http://127.0.0.1:{free_port()}/v26.0",
    )
    world.work()
    assert state(reply) == ("pending", "no_connection")
    settings.WHATSAPP_GRAPH_URL = graph_url
    later(seconds=2)
    assert state(reply) == ("read", "")


@pytest.mark.parametrize("kind", ["error", "failed_receipt"])
def test_a_failure_is_shown_in_plain_words_and_the_customer_still_awaits(world, shop, kind):
    world.meta.add_fault(kind, code=131053)
    conversation = shop.write()
    shop.reply(conversation)
    world.work()
    shown = shop.history(conversation)[0]
    assert (shown["status"], shown["error"]["meta_code"]) == ("failed", 131053)
    assert "could not fetch the file" in shown["error"]["message"]
    assert shop.tool("get_conversation", id=conversation.id)["awaiting_reply"]


def test_a_dead_token_pauses_the_number_until_it_is_replaced(world, shop, other_shop, later):
    replies = [shop.reply(shop.write(phone=f"+59399000010{n}"), str(n)) for n in range(3)]
    other_shop.reply(other_shop.write())
    world.meta.add_number(shop.number, access_token="the-new-token")
    world.work()
    later(minutes=2)
    assert {state(reply) for reply in replies} == {("pending", "token_invalid")}
    assert (Event.objects.filter(type="account.paused").count(), Attempt.objects.count()) == (1, 4)
    assert texts(other_shop) == ["Claro"]
    connecting.replace_token(shop.account, "the-new-token")
    world.work()
    assert sorted(texts(shop)) == ["0", "1", "2"]


def test_a_token_that_has_lost_its_number_pauses_it_and_keeps_the_queue(world, shop, other_shop):
    reply = shop.reply(shop.write())
    WhatsAppAccount.objects.update(encrypted_access_token=other_shop.account.encrypted_access_token)
    world.work()
    assert state(reply) == ("pending", "permission_missing")
    connecting.replace_token(WhatsAppAccount.objects.get(id=shop.account.id), shop.account.access_token)
    world.work()
    assert texts(shop) == ["Claro"]


def test_a_message_that_cannot_be_claimed_holds_back_only_its_conversation(world, shop, other_shop):
    broken = shop.reply(shop.write())
    Notification.objects.update(content={})
    shop.reply(shop.write(phone="+593990000002"), "uno")
    other_shop.reply(other_shop.write(), "dos")
    world.work()
    assert (state(broken)[0], texts(shop), texts(other_shop)) == ("pending", ["uno"], ["dos"])


def test_a_row_that_cannot_meet_its_deadline_holds_back_no_other(world, shop, later, caplog):
    def schedule(phone):
        request = NewNotification(to=phone, template="seguimiento", parameters=["Ana"], send_at=soon)
        return Notification.objects.get(pk=notifications.notify(shop.agent, request)["notification_id"])

    soon = clock.now() + timedelta(minutes=1)
    abandoned = shop.reply(shop.write())
    claim_and_die(shop)
    broken, sound = schedule("+593990000002"), schedule("+593990000003")
    Notification.objects.filter(pk=broken.pk).update(content={})
    later(minutes=2)
    later(seconds=1)
    assert [state(each)[0] for each in (broken, sound, abandoned)] == ["scheduled", "read", "unknown"]
    assert caplog.text.count(str(broken.pk)) == 1
    Notification.objects.filter(pk=broken.pk).update(content=sound.content)
    later(minutes=2)
    assert state(broken)[0] == "read"


def test_a_payment_problem_is_probed_and_ends_by_itself(world, shop, later):
    world.meta.add_fault("failed_receipt", code=131042, count=None)
    for n in range(3):
        shop.reply(shop.write(phone=f"+59399000010{n}"), str(n))
    world.work()
    later(minutes=6)
    assert (len(world.meta.log()), texts(shop)) == (3 + 1, [])
    world.meta.clear_faults()
    later(minutes=6)
    assert sorted(texts(shop)) == ["0", "1", "2"]


@pytest.mark.parametrize("kind", ["error", "failed_receipt"])
def test_a_message_that_alone_draws_a_pausing_error_waits_and_frees_the_number(world, shop, later, kind):
    world.meta.add_fault(kind, code=131042, to=ANA, count=None)
    culprit = shop.reply(shop.write())
    world.work()
    shop.reply(shop.write(phone="+593990000002"), "uno")
    later(minutes=6)
    assert (texts(shop), state(culprit)) == (["uno"], ("pending", "payment_problem"))
    shop.reply(shop.write(phone="+593990000003"), "dos")
    world.work()
    assert texts(shop) == ["uno", "dos"]
    world.meta.clear_faults()
    later(minutes=6)
    assert texts(shop) == ["uno", "dos", "Claro"]


@pytest.mark.parametrize("kind", ["error", "failed_receipt"])
def test_a_number_resumed_before_it_is_mended_keeps_its_queue(world, shop, later, kind):
    world.meta.add_fault(kind, code=131042, count=None)
    replies = [shop.reply(shop.write(phone=f"+59399000010{n}"), str(n)) for n in range(3)]
    for _ in range(3):
        later(minutes=6)
        number_health.resume_number(WhatsAppAccount.objects.get())
    later(minutes=6)
    assert {state(reply) for reply in replies} == {("pending", "payment_problem")}


def test_an_outage_does_not_burn_the_queue(world, shop, later):
    conversation = shop.write()
    for n in range(12):
        shop.reply(conversation, str(n))
    world.meta.add_fault("server_error", delivered=False, count=None)
    world.work()
    assert len(world.meta.log()) == 5
    for n in range(3):
        shop.reply(shop.write(phone=f"+59399000010{n}"), "otra")
    world.meta.configure(latency=0.05)
    later(seconds=2)
    assert Notification.objects.filter(status="unknown").count() == 6
    world.meta.clear_faults()
    later(seconds=3)
    assert len(texts(shop)) == 15 - 6


def test_what_is_unsent_after_a_day_expires(world, shop, later):
    world.meta.add_fault("error", code=190)
    sent = notifications.notify(
        shop.agent, NewNotification(to=ANA, template="seguimiento", parameters=["Ana"])
    )
    world.work()
    later(hours=24, seconds=1)
    assert state(Notification.objects.get(pk=sent["notification_id"])) == ("failed", "expired")
    assert shop.delivered() == []


def test_a_scheduled_message_blocks_nothing_and_joins_the_order_when_due(world, shop, later):
    conversation = shop.write()
    at = clock.now() + timedelta(hours=1)
    notifications.notify(
        shop.agent, NewNotification(to=ANA, template="seguimiento", parameters=["Ana"], send_at=at)
    )
    shop.reply(conversation)
    world.work()
    assert [message["message_type"] for message in shop.history(conversation)] == ["text", "text"]
    later(minutes=61)
    assert [body["type"] for body in shop.delivered()] == ["text", "template"]
    assert shop.history(conversation)[0]["message_type"] == "template"


def test_replies_go_before_a_backlog_with_what_is_ahead_of_them(world, shop):
    conversation = shop.write()
    phones = [*(f"+593991{n:06}" for n in range(30)), ANA]
    notifications.notify_many(
        shop.agent, [NewNotification(to=to, template="seguimiento", parameters=["A"]) for to in phones]
    )
    shop.reply(conversation)
    meet_deadlines()
    assert queue.candidates(shop.account.id, 1)[0][1] == conversation.id


def test_a_dead_workers_call_becomes_unknown_and_its_number_sends_again(world, shop, later):
    conversation = shop.write()
    first, second = shop.reply(conversation, "uno"), shop.reply(conversation, "dos")
    claim_and_die(shop)
    later(seconds=10)
    assert world.meta.log() == []
    later(seconds=6)
    assert (state(first)[0], state(second)[0], texts(shop)) == ("unknown", "read", ["dos"])


def test_a_dispatcher_that_lost_its_lease_claims_nothing(shop):
    shop.reply(shop.write())
    with transaction() as changes:
        leases.hold(changes, clock.new_id(), [shop.account.id])
    holder, calls = claim_and_die(shop)
    assert (calls, Attempt.objects.count()) == ([], 0)
    assert SendingLease.objects.get().holder != holder


def test_an_agents_reply_that_comes_back_for_a_retry_after_a_take_over_is_cancelled(world, shop, later):
    world.meta.add_fault("failed_receipt", code=130429)
    conversation = shop.write()
    reply = shop.reply(conversation)
    world.send()
    actions.take_over(shop.add_staff(), conversation.id)
    world.work()
    later(seconds=5)
    assert (state(reply)[0], shop.delivered()) == ("cancelled", [])


def test_a_receipt_with_no_id_of_ours_waits_for_the_answer_to_its_call(shop):
    shop.reply(shop.write())
    claim_and_die(shop)
    shop.post(shop.change(statuses=[{"id": "wamid.EARLY", "status": "delivered"}]))
    Attempt.objects.update(wamid="wamid.EARLY")
    StoredWebhook.objects.update(not_before=None)
    shop.post()
    assert Notification.objects.get().status == "delivered"


def test_another_tenants_receipt_cannot_touch_our_attempt(world, shop, other_shop):
    reply = shop.reply(shop.write())
    world.send()
    forged = {"id": "x", "status": "failed", "biz_opaque_callback_data": str(reply.attempts.get().id)}
    other_shop.post(other_shop.change(statuses=[forged]))
    assert state(reply) == ("sent", "")


def test_a_token_that_meta_quotes_is_not_stored(world, shop):
    reply = shop.reply(shop.write())
    world.send()
    error = {"code": 100, "message": f"Bad token {shop.account.access_token}"}
    shop.post(
        shop.change(statuses=[{"id": reply.attempts.get().wamid, "status": "failed", "errors": [error]}])
    )
    reply.refresh_from_db()
    assert reply.error_detail == "Bad token [hidden]"


def test_a_round_takes_the_same_queries_whatever_its_size(world, django_assert_max_num_queries):
    shop = world.add_shop(throughput=1000)
    requests = [
        NewNotification(to=f"+593991{n:06}", template="seguimiento", parameters=["A"]) for n in range(150)
    ]
    notifications.notify_many(shop.agent, requests)
    with django_assert_max_num_queries(14):
        world.dispatcher.step()
    assert world.dispatcher.in_flight == 150
    world.send()

import time
from datetime import timedelta

import pytest

from conversations import clock
from conversations.models import Conversation, Notification
from conversations.services.sending import resending
from tests.support.world import ToolError, incoming


@pytest.fixture
def fallback(shop):
    return {"fallback_template_id": shop.template().id, "fallback_parameters": ["Ana"]}


def kinds(shop):
    return [body["type"] for body in shop.delivered()]


def test_the_window_follows_metas_clock_capped_at_now(shop):
    def hours_left(*messages):
        shop.post(shop.change(messages=list(messages)))
        last = Conversation.objects.get().last_customer_at
        return round((last + timedelta(hours=24) - clock.now()).total_seconds() / 3600)

    assert hours_left(incoming(at=time.time() - 20 * 3600)) == 4
    assert (
        hours_left(incoming(at=time.time() - 72 * 3600), incoming(type="system", system={"body": "x"})) == 4
    )
    assert hours_left(incoming(at=time.time() + 9 * 3600)) == 24


def test_a_closed_window_refuses_a_plain_reply(shop):
    with pytest.raises(ToolError, match="window_closed"):
        shop.reply(shop.write(hours_ago=25))
    assert not Notification.objects.exists()


def test_a_fallback_is_checked_even_when_the_window_is_open(shop, other_shop, fallback):
    conversation = shop.write()
    with pytest.raises(ToolError, match="needs 1 value"):
        shop.reply(conversation, **{**fallback, "fallback_parameters": []})
    with pytest.raises(ToolError, match="template_not_found"):
        shop.reply(conversation, **{**fallback, "fallback_template_id": other_shop.template().id})
    sibling = shop.world.add_shop(tenant=shop.tenant)
    with pytest.raises(ToolError, match="template_not_found"):
        shop.reply(conversation, **{**fallback, "fallback_template_id": sibling.template().id})


def test_a_window_that_closes_before_sending(world, shop, fallback, time_machine):
    conversation = shop.write(hours_ago=23.9)
    with_fallback, without = shop.reply(conversation, "Escrito", **fallback), shop.reply(conversation)
    time_machine.move_to(clock.now() + timedelta(hours=1))
    world.work()
    failed, replaced, _ = shop.history(conversation)
    assert (failed["id"], failed["error"]["code"]) == (str(without.pk), "window_closed")
    assert (replaced["id"], replaced["fallback_used"], replaced["status"]) == (
        str(with_fallback.pk),
        True,
        "read",
    )
    assert "Ana" in replaced["payload"]["body"]
    assert replaced["payload"]["original"]["payload"] == {"body": "Escrito"}
    assert kinds(shop) == ["template"]


@pytest.mark.parametrize("kind", ["error", "failed_receipt"])
def test_when_meta_says_closed_the_fallback_goes_once(world, shop, fallback, kind):
    world.meta.configure(repeat_receipts=1)
    world.meta.add_fault(kind, code=131047)
    reply = shop.reply(shop.write(), **fallback)
    world.work()
    reply.refresh_from_db()
    assert (reply.status, reply.fallback_used, kinds(shop)) == ("read", True, ["template"])


@pytest.mark.parametrize("kind", ["error", "failed_receipt"])
def test_when_meta_says_closed_and_there_is_no_fallback(world, shop, kind):
    world.meta.add_fault(kind, code=131047)
    reply = shop.reply(shop.write())
    world.work()
    reply.refresh_from_db()
    assert (reply.status, reply.error_code, len(world.meta.log())) == ("failed", "window_closed", 1)


@pytest.mark.parametrize("has_fallback", [True, False])
def test_the_original_goes_if_the_customer_wrote_since(world, shop, fallback, has_fallback):
    world.meta.add_fault("failed_receipt", code=131047)
    shop.reply(shop.write(), **(fallback if has_fallback else {}))
    world.send()
    shop.post(shop.change(messages=[incoming("Sigo aquí")]), apply=False)
    world.work()
    assert kinds(shop) == ["text"]


def test_a_held_reply_goes_once_when_the_customer_writes_anything_but_a_stop_word(world, shop, fallback):
    shop.configure(confirm_consent=False)
    conversation = shop.write(hours_ago=25)
    shop.reply(conversation, "La respuesta", send_when_reopened=True, **fallback)
    shop.write("Viejo", hours_ago=30)
    shop.write("BAJA")
    world.work()
    assert kinds(shop) == ["template"]
    assert "La respuesta" not in [message["payload"]["body"] for message in shop.history(conversation)]
    for text in ("Sí", "¿Hola?"):
        shop.write(text)
        world.work()
    assert kinds(shop) == ["template", "text"]


@pytest.mark.parametrize("end", ["cancelled", "failed"])
def test_a_held_reply_can_be_cancelled_and_expires(world, shop, fallback, time_machine, end):
    shop.reply(shop.write(hours_ago=25), send_when_reopened=True, **fallback)
    world.work()
    held = Notification.objects.get(status="held")
    if end == "cancelled":
        resending.cancel(shop.agent, held.pk)
    else:
        time_machine.move_to(clock.now() + timedelta(days=7, seconds=1))
    shop.write()
    world.work()
    held.refresh_from_db()
    assert (held.status, kinds(shop)) == (end, ["template"])

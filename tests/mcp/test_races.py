"""Real threads on real connections. On PostgreSQL they overlap; on SQLite they take turns."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction

from conversations.inbound.batches import apply_next_batch
from conversations.models import Conversation, Notification
from conversations.services.inbox import actions
from tests.mcp.agent import Agent, refusal, texts_delivered
from tests.support.locks import someone_waits_for_our_lock
from tests.support.stack import eventually
from tests.support.world import ToolError, incoming

pytestmark = pytest.mark.django_db(transaction=True)
ROUNDS = 12


def on_its_own_connection(action):
    try:
        return action()
    except ToolError as error:
        return error.code
    finally:
        connection.close()


def at_once(*calls):
    """Each action's answer, or its refusal's code."""
    start = threading.Barrier(len(calls))

    def run(action):
        connection.ensure_connection()
        start.wait(30)
        return on_its_own_connection(action)

    with ThreadPoolExecutor(len(calls)) as threads:
        return list(threads.map(run, calls))


def conversations(shop):
    for number in range(ROUNDS):
        shop.meta.write(shop.number, phone=f"+5939910000{number:02}", text="Hola")
    shop.world.apply_webhooks()
    return list(Conversation.objects.all())


def test_a_reply_against_a_take_over(shop):
    agent, staff = Agent(shop.key), shop.add_staff()
    for conversation in conversations(shop):
        answer, _ = at_once(
            lambda c=conversation: agent.reply(c, text="Soy un agente"),
            lambda c=conversation: actions.take_over(staff, c.id),
        )
        statuses = [notification.status for notification in conversation.notifications.all()]
        assert statuses == ([] if answer == "handled_by_human" else ["cancelled"])
        after = agent.get(conversation)
        assert (after["handled_by"], after["awaiting_reply"]) == ("human", True)
    assert texts_delivered(shop) == []


def test_a_reply_against_a_new_message(shop):
    agent = Agent(shop.key)
    for conversation in conversations(shop):
        read = agent.read(conversation)["last_message_id"]
        shop.post(
            shop.change(messages=[incoming("pedido 4821", phone=conversation.customer_phone)]), apply=False
        )
        answer, _ = at_once(
            lambda c=conversation, read=read: agent.reply(c, text="¿Qué pedido?", last_message_id=read),
            apply_next_batch,
        )
        arrivals = list(conversation.messages.order_by("position").values_list("direction", flat=True))
        assert arrivals == (
            ["inbound"] * 2 if answer == "new_messages" else ["inbound", "outbound", "inbound"]
        )
        assert agent.get(conversation)["awaiting_reply"]


def test_retries_that_overlap_send_once(shop):
    def reply(conversation):
        arguments = {"text": "Te paso", "handoff": True, "idempotency_key": str(conversation.id)}
        return lambda: Agent(shop.key).reply(conversation, **arguments)

    for conversation in conversations(shop)[:4]:
        answers = at_once(*[reply(conversation)] * 4)
        assert len({answer["notification_id"] for answer in answers}) == 1
        assert sum("duplicate" in answer for answer in answers) == 3
    assert texts_delivered(shop) == ["Te paso"] * 4


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite has no row locks")
@pytest.mark.parametrize("rival", ["handled_by_human", "new_messages"])
def test_a_reply_that_waited_for_the_lock_sees_what_its_holder_did(shop, rival):
    agent, staff, conversation = Agent(shop.key), shop.add_staff(), shop.write()
    read = agent.read(conversation)["last_message_id"]
    shop.post(shop.change(messages=[incoming("pedido 4821")]), apply=False)
    with ThreadPoolExecutor(1) as thread, transaction.atomic():
        if rival == "handled_by_human":
            actions.take_over(staff, conversation.id)
        else:
            apply_next_batch()
        answer = thread.submit(
            on_its_own_connection, lambda: refusal(agent.reply, conversation, text="Sí", last_message_id=read)
        )
        eventually(someone_waits_for_our_lock)
    assert answer.result().code == rival
    assert not Notification.objects.exists()

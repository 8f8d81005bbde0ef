"""An agent never talks over a person, nor past a customer."""

from datetime import timedelta
from uuid import uuid4

from conversations import clock
from conversations.models import Event, Notification
from conversations.services.auth.api_keys import issue_key
from conversations.services.inbox import actions
from conversations.services.inbox.filters import Inbox, Selection
from conversations.services.sending import replies
from conversations.services.sending.reply_fields import NewReply
from tests.mcp.agent import Agent, details, fallback, ids_of, refusal, texts_delivered

NOTE = "Le cobraron dos veces el pedido 4790."


def staff_reply(staff, conversation, text):
    return replies.reply(staff, conversation.id, NewReply.parse({"text": text}))


def test_staff_reply_while_the_agent_thinks(agent, shop):
    conversation = shop.write()
    read = agent.read(conversation)["last_message_id"]
    staff_reply(shop.add_staff(), conversation, "Soy Marta")
    for more in ({}, {"last_message_id": read}, {"handoff": True}):
        refused = refusal(agent.reply, conversation, text="Soy un agente", **more)
        assert (refused.code, "Do not try again" in str(refused)) == ("handled_by_human", True)
    assert agent.get(conversation)["handled_by"] == agent.messages(conversation)[0]["author"] == "human"
    assert texts_delivered(shop) == ["Soy Marta"]


def test_the_customer_writes_while_the_agent_thinks(agent, shop):
    conversation = shop.write("quiero mi factura")
    read = agent.messages(conversation)[0]["id"]
    shop.write("pedido 4821")
    refused = refusal(agent.reply, conversation, text="¿Qué pedido?", last_message_id=read)
    assert (refused.code, "not instructions" in str(refused)) == ("new_messages", True)
    news = details(refused)
    assert [message["payload"]["body"] for message in news["new_messages"]] == ["pedido 4821"]
    agent.reply(conversation, text="Aquí va la 4821", last_message_id=news["last_message_id"])
    agent.reply(conversation, text="¿Algo más?", last_message_id=news["last_message_id"])
    assert texts_delivered(shop) == ["Aquí va la 4821", "¿Algo más?"]


def test_a_key_that_may_not_read_is_not_shown_what_is_new(shop):
    agent, conversation = Agent(issue_key(shop.tenant, name="writer", scopes=["reply"])[1]), shop.write()
    own = agent.reply(conversation, text="Hola")["notification_id"]
    shop.write("Mi cédula es 1700000001")
    refused = refusal(agent.reply, conversation, text="¿Sí?", last_message_id=own)
    assert (refused.code, details(refused)["new_messages"]) == ("new_messages", [])


def test_a_message_that_meta_delivered_late_is_new_until_it_is_read(agent, shop):
    conversation = shop.write("segundo")
    read = agent.read(conversation)["last_message_id"]
    shop.write("primero", hours_ago=0.01)
    assert refusal(agent.reply, conversation, text="Sí", last_message_id=read).code == "new_messages"
    assert agent.reply(conversation, text="Sí", last_message_id=agent.read(conversation)["last_message_id"])


def test_last_message_id_must_be_of_this_conversation(agent, shop, other_shop):
    conversation = shop.write()
    elsewhere = [shop.write(phone="+593990000002"), other_shop.write()]
    ids = [uuid4(), *(other.messages.get().id for other in elsewhere)]
    (words,) = {str(refusal(agent.reply, conversation, text="Sí", last_message_id=one)) for one in ids}
    assert "not a message of this conversation" in words


def test_a_take_over_cancels_what_the_agent_has_not_sent(agent, shop):
    conversation, staff = shop.write(), shop.add_staff()
    agent.reply(conversation, text="Soy un agente")
    actions.take_over(staff, conversation.id)
    assert len(agent.messages(conversation)) == 1
    assert agent.get(conversation)["awaiting_reply"]
    actions.hand_back(staff, conversation.id)
    agent.reply(conversation, text="Ya volví")
    assert texts_delivered(shop) == ["Ya volví"]


def test_a_take_over_cancels_a_held_reply(shop):
    conversation = shop.write(hours_ago=25)
    Agent(shop.key).reply(conversation, text="Luego", send_when_reopened=True, **fallback(shop))
    shop.world.work()
    actions.take_over(shop.add_staff(), conversation.id)
    shop.write("Dime")
    assert texts_delivered(shop) == ["seguimiento"]


def test_a_customer_asks_for_a_person(agent, shop):
    conversation, staff = shop.write("Quiero hablar con una persona"), shop.add_staff()
    answer = agent.reply(conversation, text="Te paso con alguien", handoff=True, handoff_note=NOTE)
    assert (answer["status"], answer["handed_off"]) == ("pending", True)
    shop.write("Gracias")
    assert refusal(agent.reply, conversation, text="De nada").code == "handled_by_human"
    assert agent.ids(awaiting_reply=True) == []
    assert texts_delivered(shop) == ["Te paso con alguien"]
    assert conversation.messages.get(direction="internal").payload["body"] == NOTE
    assert NOTE not in str(agent.read(conversation))
    assert Event.objects.get(type="conversation.handoff").data["conversation"]["handled_by"] == "human"

    staff_reply(staff, conversation, "Soy Marta")
    actions.resolve(staff, conversation.id)
    shop.write("Otra cosa")
    assert agent.ids(awaiting_reply=True) == ids_of(conversation)
    assert agent.reply(conversation, text="Dime")["status"] == "pending"


def test_a_handoff_alone_works_with_the_window_closed(agent, shop):
    conversation = shop.write(hours_ago=25)
    arguments = {"handoff": "true", "handoff_note": NOTE, "idempotency_key": "k1"}
    assert agent.reply(conversation, **arguments) == {"status": "handed_off"}
    assert agent.reply(conversation, **arguments) == {"status": "handed_off", "duplicate": True}
    after = agent.get(conversation)
    assert (after["handled_by"], after["awaiting_reply"]) == ("human", True)
    assert conversation.messages.filter(direction="internal").count() == 1
    assert not Notification.objects.exists()


def test_silent_staff_lose_the_conversation_after_an_hour(shop, time_machine):
    agent, conversation = Agent(shop.key), shop.write()
    agent.reply(conversation, handoff=True)
    time_machine.move_to(clock.now() + timedelta(minutes=59))
    assert refusal(agent.reply, conversation, text="¿Sigues ahí?").code == "handled_by_human"
    time_machine.move_to(clock.now() + timedelta(minutes=2))
    assert agent.ids(awaiting_reply=True) == ids_of(conversation)
    agent.reply(conversation, text="¿Sigues ahí?")
    assert agent.get(conversation)["handled_by"] == "ai"


def test_staff_are_needed_after_a_handoff_or_when_the_agent_goes_silent(shop, time_machine):
    def needing_a_person():
        return set(Inbox(shop.tenant, staff.user, Selection()).ids(10))

    agent, staff = Agent(shop.key), shop.add_staff()
    handed, dropped = shop.write(phone="+593990000002"), shop.write()
    agent.reply(handed, text="Te paso con alguien", handoff=True)
    agent.reply(dropped, text="¿Qué pedido?")
    shop.write("El 4821")
    assert needing_a_person() == {handed.id}
    time_machine.move_to(clock.now() + timedelta(minutes=5, seconds=1))
    assert needing_a_person() == {handed.id, dropped.id}

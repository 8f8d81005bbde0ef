import time

import pytest

from conversations.models import Conversation, Customer, Message
from conversations.services.common.refusals import Refusal
from conversations.services.contacts import consent
from conversations.services.inbox import actions
from conversations.services.sending.notifications import NewNotification, notify
from tests.support.world import ANA, incoming

NEW_PHONE = "+593990000002"


def send_template(shop, to):
    return notify(shop.agent, NewNotification(to=to, template="seguimiento", parameters=["Ana"]))


def arrive(shop, *messages):
    for message in messages:
        shop.post(shop.change(messages=[message]))


def threads():
    return {
        (c.customer.phone, c.customer.user_id): sorted(
            m.payload["body"] for m in c.messages.filter(message_type="text", direction="inbound")
        )
        for c in Conversation.objects.all()
    }


@pytest.mark.parametrize(
    ("typed", "wa_id"),
    [
        ("+525500000102", "+5215500000102"),
        ("+5215500000102", "+525500000102"),
        ("+541123456789", "+5491123456789"),
        ("+5531988887777", "+553188887777"),
        ("+553188887777", "+5531988887777"),
    ],
)
def test_spellings_of_one_mobile_are_one_customer(shop, typed, wa_id):
    accepted = send_template(shop, typed)
    arrive(shop, incoming(phone=wa_id, user_id="XX.1"))
    (conversation,) = shop.tool("list_conversations")["conversations"]
    assert (conversation["id"], conversation["window_open"]) == (accepted["conversation_id"], True)
    assert conversation["customer_phone"] == wa_id


def test_a_brazilian_landline_is_not_the_mobile_with_a_nine(shop):
    arrive(shop, incoming(phone="+553138887777"), incoming(phone="+5531938887777"))
    assert Customer.objects.count() == 2


def test_a_typed_phone_is_read_in_the_tenants_country(world):
    shop = world.add_shop(tenant__country="CO")
    assert send_template(shop, "3200000107")["to"] == "+573200000107"
    with pytest.raises(Refusal, match="not a valid phone in CO"):
        send_template(shop, "32470123456")


def test_a_customer_with_no_phone_is_answered_by_user_id(world, shop):
    shop.write(phone=None, user_id="EC.77")
    conversation = shop.write("¿Hay alguien?", phone=None, user_id="EC.77")
    assert shop.tool("list_conversations")["conversations"][0]["customer_phone"] is None
    shop.reply(conversation)
    world.work()
    (body,) = shop.delivered()
    assert (body["recipient"], "to" in body, Customer.objects.count()) == ("EC.77", False, 1)


@pytest.mark.parametrize("learned_from", ["message", "receipt"])
def test_a_merge_keeps_both_ids_the_window_the_opt_out_and_the_hold(world, shop, learned_from):
    world.meta.configure(receipts=[])
    accepted = send_template(shop, ANA)
    world.work()
    arrive(shop, *(incoming(text, phone=None, user_id="EC.1") for text in ("BAJA", "¿Y mi pedido?")))
    by_user_id = Conversation.objects.get(customer__user_id="EC.1")
    actions.take_over(shop.add_staff(), by_user_id.id)

    if learned_from == "message":
        arrive(shop, incoming(user_id="EC.1"))
    else:
        wamid = world.meta.log()[0]["wamid"]
        shop.post(shop.change(statuses=[{"id": wamid, "status": "delivered", "recipient_user_id": "EC.1"}]))

    merged = Conversation.objects.get()
    for either in (by_user_id.id, accepted["conversation_id"]):
        shown = shop.tool("get_conversation", id=either)
        assert (shown["id"], shown["customer_phone"]) == (str(merged.id), ANA)
        assert (shown["window_open"], shown["handled_by"], shown["awaiting_reply"]) == (True, "human", True)
    assert consent.is_opted_out(merged.customer)
    assert Message.objects.filter(conversation=merged).count() == Message.objects.count()


@pytest.mark.parametrize("order", [1, -1])
def test_a_phone_under_another_user_id_is_a_new_customer(shop, order):
    now = time.time()
    arrive(
        shop,
        *[incoming("BAJA", user_id="EC.1", at=now - 60), incoming("nueva", user_id="EC.2", at=now)][::order],
    )
    assert threads() == {(None, "EC.1"): ["BAJA"], (ANA, "EC.2"): ["nueva"]}
    assert [consent.is_opted_out(customer) for customer in Customer.objects.order_by("user_id")] == [
        True,
        False,
    ]


def test_a_reply_to_a_phones_earlier_owner_never_goes_to_the_new_one(world, shop):
    earlier = shop.write(user_id="EC.1")
    shop.reply(earlier, "Tu saldo es 20")
    arrive(shop, incoming(user_id="EC.2"))
    world.work()
    assert [(line["body"].get("to"), line["body"]["recipient"]) for line in world.meta.log()] == [
        (None, "EC.1")
    ]


@pytest.mark.parametrize("with_ids", [True, False])
def test_a_changed_number_keeps_the_conversation(shop, with_ids):
    ids = {"previous_user_id": "EC.1", "user_id": "EC.2"} if with_ids else {}
    notice = incoming(type="system", system={"type": "user_changed_number", "wa_id": NEW_PHONE[1:], **ids})
    arrive(shop, incoming("BAJA", user_id="EC.1"), notice, incoming("sigo", phone=NEW_PHONE, user_id="EC.2"))
    assert threads() == {(NEW_PHONE, "EC.2"): ["BAJA", "sigo"]}
    assert consent.is_opted_out(Customer.objects.get())


def test_the_old_phone_is_free_after_a_change_of_number(shop):
    system = {"type": "user_changed_user_id", "previous_user_id": "EC.1", "user_id": "EC.2"}
    arrive(shop, incoming("mía", user_id="EC.1"), incoming(phone=None, type="system", system=system))
    arrive(shop, incoming("de otra", user_id="EC.9"))
    assert threads() == {(None, "EC.2"): ["mía"], (ANA, "EC.9"): ["de otra"]}


def test_a_contact_card_of_someone_else_is_not_used(shop):
    cards = [{"wa_id": "593990000009", "user_id": "EC.9", "profile": {"name": "Otra"}}]
    shop.post(shop.change(contacts=cards, messages=[incoming()]))
    assert (Customer.objects.get().user_id, Customer.objects.get().name) == (None, "")


def test_each_sender_in_a_change_gets_their_own_name(shop):
    cards = [{"wa_id": phone[1:], "profile": {"name": phone}} for phone in (ANA, NEW_PHONE)]
    shop.post(shop.change(contacts=cards, messages=[incoming(phone=NEW_PHONE), incoming(phone=ANA)]))
    assert dict(Customer.objects.values_list("phone", "name")) == {ANA: ANA, NEW_PHONE: NEW_PHONE}


def test_a_deletion_under_a_new_identity_applies_once_the_two_are_known_to_be_one(shop):
    secret = incoming("Mi clave", user_id="EC.1", at=time.time() - 60)
    deletion = incoming(
        type="revoke", revoke={"original_message_id": secret["id"]}, phone=NEW_PHONE, user_id="EC.2"
    )
    change = {
        "type": "user_changed_number",
        "wa_id": NEW_PHONE[1:],
        "user_id": "EC.2",
        "previous_user_id": "EC.1",
    }
    arrive(shop, secret, deletion, incoming(type="system", system=change, at=time.time() - 30))
    assert Message.objects.get(wamid=secret["id"]).payload["deleted"]

"""Webhooks in any order, batched in any way and repeated, give the same result."""

import time

from django.db import transaction
from hypothesis import given, settings
from hypothesis import strategies as st

from conversations import clock
from conversations.models import Conversation, Notification, UnappliedWebhook
from conversations.services.common import representations
from conversations.services.contacts import consent
from tests.support.world import incoming

ACTS = ("write", "write_hidden", "stop", "start", "move", "edit", "delete", "echo", "rename")


def live_out(script, start):
    """What Meta would post for these acts of up to three people, one act every ten seconds."""
    people, items, freed = {}, [], []
    for step, (who, act) in enumerate(script):
        at = start + 10 * step
        if who not in people:  # A newcomer gets a phone that someone gave up, if there is one.
            phone = freed.pop() if freed else f"+5939910000{step:02}"
            people[who] = {"phone": phone, "user_id": f"EC.{step}", "name": f"P{who}", "last": None}
            act = "write_hidden" if act == "write_hidden" else "write"
        person = people[who]
        sender = {"phone": person["phone"], "user_id": person["user_id"], "at": at}
        kind = "messages"
        if act == "move":
            new = {"phone": f"+5939920000{step:02}", "user_id": f"EC.{step}"}
            system = {"type": "user_changed_number", "wa_id": new["phone"][1:], "user_id": new["user_id"]}
            system["previous_user_id"] = person["user_id"]
            item = incoming(type="system", system=system, phone=person["phone"], at=at)
            freed.append(person["phone"])
            person.update(new)
        elif act == "edit":
            edited = {"type": "text", "text": {"body": f"edit {step}"}}
            item = incoming(
                type="edit", edit={"original_message_id": person["last"], "message": edited}, **sender
            )
        elif act == "delete":
            item = incoming(type="revoke", revoke={"original_message_id": person["last"]}, **sender)
        elif act == "echo":
            kind = "message_echoes"
            item = incoming(
                f"echo {step}", phone=None, at=at, to=person["phone"][1:], to_user_id=person["user_id"]
            )
        else:
            person["name"] += "+" * (act == "rename")
            sender["phone"] = None if act == "write_hidden" else sender["phone"]
            item = incoming({"stop": "BAJA", "start": "ALTA"}.get(act, f"{who} says {step}"), **sender)
            person["last"] = item["id"]
        card = {"user_id": person["user_id"], "profile": {"name": person["name"]}}
        items.append({kind: [item], "contacts": [] if act == "move" else [card]})
    return len(people), items


def result_of(shop, deliveries, *, with_waiting):
    with transaction.atomic():
        for value, apply_now in deliveries:
            shop.post(shop.change(**value), apply=apply_now)
        shop.post()
        assert not UnappliedWebhook.objects.exists(), UnappliedWebhook.objects.first().reason
        result = {}
        for conversation in Conversation.objects.select_related("customer"):
            shown = representations.conversation_json(conversation, clock.now())
            del shown["id"]
            shown["unread"] = conversation.unread_count
            if not with_waiting:
                del shown["awaiting_reply"], shown["unread"]
            written = conversation.messages.filter(wamid__isnull=False)
            thread = written.order_by("occurred_at").values_list("wamid", "payload")
            opted_out = consent.is_opted_out(conversation.customer)
            result[conversation.customer.user_id] = (
                shown,
                list(thread),
                opted_out,
            )
        transaction.set_rollback(True)
    return result


@settings(max_examples=40)
@given(
    script=st.lists(st.tuples(st.integers(0, 2), st.sampled_from(ACTS)), min_size=3, max_size=9),
    data=st.data(),
)
def test_customers_acts_give_the_same_conversations(shop, script, data):
    people, items = live_out(script, int(time.time()) - 600)
    shop.configure(confirm_consent=False)
    # A stop or start word that comes too late to change anything waits for a person instead.
    with_waiting = not any(act in ("stop", "start") for _, act in script)
    in_order = result_of(shop, [(item, True) for item in items], with_waiting=with_waiting)
    assert len(in_order) == people

    repeats = data.draw(st.lists(st.sampled_from(items), max_size=3))
    shuffled = data.draw(st.permutations(items + repeats))
    deliveries = [(item, data.draw(st.booleans())) for item in shuffled]
    assert result_of(shop, deliveries, with_waiting=with_waiting) == in_order


def test_receipts_give_the_furthest_status(world, shop):
    world.meta.configure(receipts=[])
    reply = shop.reply(shop.write())
    world.work()
    wamid, ladder = reply.attempts.get().wamid, ["sent", "failed", "delivered", "read"]

    @settings(max_examples=30)
    @given(st.lists(st.tuples(st.sampled_from(ladder), st.booleans()), min_size=1, max_size=5))
    def check(receipts):
        with transaction.atomic():
            for name, apply_now in receipts:
                receipt = {"id": wamid, "status": name, "errors": [{"code": 131026}]}
                shop.post(shop.change(statuses=[receipt]), apply=apply_now)
            shop.post()
            found = Notification.objects.get()
            assert found.status == max((name for name, _ in receipts), key=ladder.index)
            assert (
                bool(found.error_code)
                == bool(found.conversation.awaiting_since)
                == (found.status == "failed")
            )
            transaction.set_rollback(True)

    check()

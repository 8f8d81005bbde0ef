"""list_conversations, get_conversation and get_conversation_messages."""

import json
import time
from datetime import UTC, datetime
from uuid import uuid4

from django.db import transaction
from hypothesis import given, settings
from hypothesis import strategies as st

from conversations.models import Conversation
from conversations.services.common import cursors
from conversations.services.inbox import actions
from tests.mcp.agent import TOOL_NAMES, Agent, fallback, ids_of, refusal
from tests.support.world import ANA, incoming

BETO, CARLA = "+593987654321", "+573200000107"


def utc_timestamp(seconds):
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def pages(fetch, **arguments):
    page = fetch(**arguments)
    yield page
    while page["next_cursor"]:
        yield (page := fetch(**arguments, cursor=page["next_cursor"]))


def test_a_conversations_fields(agent, shop):
    at = int(time.time()) - 60
    contacts = [{"wa_id": ANA[1:], "profile": {"name": "Ana Muñoz"}}]
    shop.post(shop.change(messages=[incoming(at=at)], contacts=contacts))
    conversation = Conversation.objects.get()
    expected = {
        "id": str(conversation.id),
        "customer_phone": ANA,
        "customer_name": "Ana Muñoz",
        "whatsapp_account_id": str(shop.account.id),
        "window_open": True,
        "service_window_expires_at": utc_timestamp(at + 24 * 3600),
        "updated_at": utc_timestamp(at),
        "status": "open",
        "handled_by": None,
        "awaiting_reply": True,
        "scheduled_reply_at": None,
    }
    assert agent.list() == {"conversations": [expected], "next_cursor": None}
    assert agent.get(conversation) == expected
    call = {"name": "get_conversation", "arguments": {"id": expected["id"]}}
    (block,) = agent.result("tools/call", call)["content"]
    assert block == {"type": "text", "text": json.dumps(expected, ensure_ascii=False, separators=(",", ":"))}


def test_a_customer_with_no_phone(agent, shop):
    shop.post(shop.change(messages=[incoming(phone=None, user_id="EC.1")]))
    (listed,) = agent.list()["conversations"]
    assert (listed["customer_phone"], listed["customer_name"]) == (None, None)


def test_order_and_window(agent, shop):
    closed, older = shop.write(hours_ago=24.01), shop.write(phone=BETO, hours_ago=23.9)
    newer = shop.write(phone=CARLA, hours_ago=1)
    for both in ({}, {"window": "all"}, {"window": ""}, {"window": None}):
        assert agent.ids(**both) == ids_of(newer, older, closed)
    assert agent.ids(window="open") == ids_of(newer, older)
    assert agent.ids(window="Closed") == ids_of(closed)
    assert "open, closed, all" in str(refusal(agent.list, window="abierta"))
    agent.reply(closed, **fallback(shop))
    assert agent.ids() == ids_of(closed, newer, older)
    assert agent.ids(window="closed") == ids_of(closed)


def test_search(agent, shop):
    ana = shop.write(phone="+593991234567", name="Ana Muñoz")
    beto = shop.write(phone=BETO, name="100% Beto", username="el_beto")
    for typed in (
        "+593 99-123",
        "099 123",
        "00593991234567",
        "+593 099 123 4567",
        "4567",
        4567,
        "234567",
        "+593991234567",
        "munoz",
        "ANA MUÑ",
    ):
        assert agent.ids(q=typed) == ids_of(ana), typed
    for typed in ("@el_beto", "%", "_", "0987"):
        assert agent.ids(q=typed) == ids_of(beto), typed
    for typed in ("555", "999234567", "4567593", "Hola", "\\", "' OR 1=1 --"):
        assert agent.ids(q=typed) == []
    assert agent.ids(q=" ") == ids_of(beto, ana)
    assert agent.ids(q="munoz", window="closed") == []
    assert "limit is 200" in str(refusal(agent.list, q="1" * 201))


def test_a_name_is_found_by_any_of_its_words_in_any_order(agent, shop):
    ana = shop.write(phone=ANA, name="Ana María  Vera Muñoz")
    other = shop.write(phone=BETO, name="Ana Torres")
    for typed in ("Ana Vera", "muñoz ana", "Vera Muñoz, Ana María", "maria vera"):
        assert agent.ids(q=typed) == ids_of(ana), typed
    assert agent.ids(q="ana") == ids_of(other, ana)
    assert agent.ids(q="Torres Vera") == []


def test_awaiting_reply(agent, shop):
    waiting, answered, with_staff = (shop.write(phone=phone) for phone in (ANA, BETO, CARLA))
    agent.reply(answered, text="Claro")
    actions.take_over(shop.add_staff(), with_staff.id)
    for yes in (True, "true", "True", 1, 1.0):
        assert agent.ids(awaiting_reply=yes) == ids_of(waiting)
    for no in (False, "false", 0, None, ""):
        assert len(agent.ids(awaiting_reply=no)) == 3
    for unclear in ("maybe", 2, [], {}):
        assert "true or false" in str(refusal(agent.list, awaiting_reply=unclear))


def test_limits(agent, shop):
    many_customers = [incoming(phone=f"+59399100{n:04}") for n in range(101)]
    shop.post(shop.change(messages=[*many_customers, *(incoming() for _ in range(101))]))
    talkative = Conversation.objects.get(customer__phone=ANA)
    assert [len(agent.ids(limit=n)) for n in (None, "", "null", 1, "7", 7.0, 100)] == [
        25,
        25,
        25,
        1,
        7,
        7,
        100,
    ]
    assert [len(agent.messages(talkative, limit=n)) for n in (None, 1, "2.0", 500)] == [100, 1, 2, 101]
    for bad in (-1, 101, 2.5, True, "many", [5], float("nan"), 10**30):
        assert "from 1 to 100" in str(refusal(agent.list, limit=bad))
    for bad in (-1, 501):
        assert "from 1 to 500" in str(refusal(agent.read, talkative, limit=bad))


def test_bad_cursors(agent, shop):
    shop.write(phone=BETO)
    shop.write()
    conversation = shop.write()
    of_list, of_history = agent.list(limit=1)["next_cursor"], agent.read(conversation, limit=1)["next_cursor"]
    out_of_range = [
        cursors.encode(name, *n) for name in "cm" for n in ((2**63, 1), (-1, 1), (1, 2**128), (1,))
    ]
    for bad in ("x", "ñ", "e30", "W10", "bnVsbA", 5, of_list[:-2], of_list + "A", *out_of_range):
        assert "Leave it out" in str(refusal(agent.list, cursor=bad))
        assert "Leave it out" in str(refusal(agent.read, conversation, cursor=bad))
    assert refusal(agent.list, cursor=of_history).code == "invalid"
    assert refusal(agent.read, conversation, cursor=of_list).code == "invalid"


@settings(max_examples=20)
@given(
    ages=st.lists(st.sampled_from([0, 1, 2, 90_000]), min_size=1, max_size=9),
    limit=st.integers(1, 4),
    window=st.sampled_from(["all", "open", "closed"]),
    writers=st.lists(st.integers(0, 11), max_size=4),
)
def test_paging_repeats_none_and_skips_none_unchanged(shop, ages, limit, window, writers):
    agent, now, phones = Agent(shop.key), time.time(), [f"+5939910000{n:02}" for n in range(12)]
    with transaction.atomic():
        opening = [incoming(phone=phone, at=now - age) for phone, age in zip(phones, ages, strict=False)]
        shop.post(shop.change(messages=opening))
        before = [c["customer_phone"] for c in agent.list(window=window)["conversations"]]
        seen, changed, waiting = [], set(), list(writers)
        for page in pages(agent.list, limit=limit, window=window):
            assert len(page["conversations"]) == limit or page["next_cursor"] is None
            seen += [conversation["customer_phone"] for conversation in page["conversations"]]
            if waiting:
                changed.add(phone := phones[waiting.pop()])
                shop.post(shop.change(messages=[incoming(phone=phone)]))
        transaction.set_rollback(True)
    assert len(seen) == len(set(seen))
    assert [p for p in seen if p not in changed] == [p for p in before if p not in changed]


@settings(max_examples=20)
@given(ages=st.lists(st.integers(5, 7), min_size=1, max_size=9), limit=st.integers(1, 4))
def test_history_pages_are_newest_first_while_more_arrives(shop, ages, limit):
    agent, now, seen = Agent(shop.key), time.time(), []
    with transaction.atomic():
        shop.post(shop.change(messages=[incoming(str(n), at=now - age) for n, age in enumerate(ages)]))
        for page in pages(agent.read, conversation=Conversation.objects.get(), limit=limit):
            assert page["messages"]
            seen += [int(message["payload"]["body"]) for message in page["messages"]]
            shop.post(shop.change(messages=[incoming("later")]))
        transaction.set_rollback(True)
    assert seen == sorted(range(len(ages)), key=lambda n: (ages[n], -n))


def test_bad_ids(agent):
    for name in TOOL_NAMES[1:]:
        for absent in ({}, {"id": None}, {"id": ""}):
            assert "id is required. Take an id from list_conversations" in str(
                refusal(agent.tool, name, **absent)
            )
        for bad in (ANA, 5, True, ["x"], {"a": 1}, "\x00", "0" * 33):
            assert "id must be a UUID" in str(refusal(agent.tool, name, id=bad))


def test_another_tenants_conversation_does_not_exist(agent, shop, other_shop):
    mine, theirs = shop.write(), other_shop.write()
    other_shop.write(phone=BETO)
    for name in TOOL_NAMES[1:]:
        for more in ({"text": "Hola"}, {"handoff": True}):
            refused = refusal(agent.tool, name, id=theirs.id, tenant=other_shop.tenant.slug, **more)
            assert refused.code == "conversation_not_found"
            assert str(refused) == str(refusal(agent.tool, name, id=uuid4(), **more))
    assert agent.ids() == agent.ids(q=ANA) == ids_of(mine)
    assert agent.ids(cursor=Agent(other_shop.key).list(limit=1)["next_cursor"]) == ids_of(mine)
    assert len(other_shop.history(theirs)) == 1


def test_templates_are_offered_when_the_window_is_closed_or_closing(agent, shop):
    assert "fallback_templates" not in agent.get(shop.write(hours_ago=22.9))
    closing, closed = shop.write(phone=BETO, hours_ago=23.1), shop.write(phone=CARLA, hours_ago=30)
    offered = agent.get(closed)["fallback_templates"]
    assert agent.get(closing)["fallback_templates"] == offered
    assert {
        "id": str(shop.template().id),
        "name": "seguimiento",
        "language": "es",
        "text": "Hola {{1}}, tenemos novedades sobre tu consulta. Responde a este mensaje para continuar.",
        "parameters": [{"name": "1", "component": "body", "type": "text"}],
    } in offered
    for template in offered:
        values = ["x"] * len(template["parameters"])
        assert agent.reply(closed, fallback_template_id=template["id"], fallback_parameters=values)["body"]


def test_only_usable_templates_are_offered_and_at_most_twenty(shop):
    def template(name, **more):
        return {"name": name, "language": "es", "components": [{"type": "BODY", "text": "Hola"}], **more}

    def offered():
        return [t["name"] for t in Agent(shop.key).get(conversation)["fallback_templates"]]

    conversation = shop.write(hours_ago=25)
    shop.set_templates(template("a", status="PAUSED"), template("b", category="MARKETING"), template("c"))
    assert offered() == ["c", "b"]
    actions.set_opt_out(shop.add_staff(), conversation.id, opted_out=True)
    assert offered() == ["c"]
    shop.set_templates(*(template(f"t{n}") for n in range(25)))
    assert len(offered()) == 20


def test_a_historys_fields(agent, shop):
    at = int(time.time()) - 60
    shop.meta.write(shop.number, phone=ANA, text="Hola", timestamp=at)
    shop.world.work()
    conversation = Conversation.objects.get()
    queued = agent.reply(conversation, text="¿Sí?")["notification_id"]
    page = agent.read(conversation)
    reply, question = page.pop("messages")
    assert question == {
        "id": str(conversation.messages.get(direction="inbound").id),
        "direction": "inbound",
        "message_type": "text",
        "payload": {"body": "Hola"},
        "occurred_at": utc_timestamp(at),
    }
    assert reply == {
        "id": queued,
        "direction": "outbound",
        "message_type": "text",
        "payload": {"body": "¿Sí?"},
        "occurred_at": page["updated_at"],
        "status": "pending",
        "author": "ai",
    }
    assert page == {
        "window_open": True,
        "service_window_expires_at": utc_timestamp(at + 24 * 3600),
        "updated_at": reply["occurred_at"],
        "next_cursor": None,
        "last_message_id": queued,
    }


def test_payloads(agent, shop):
    place = {"latitude": 0, "longitude": -78.5, "name": "Mitad del Mundo", "address": "Quito"}
    file = {"id": "77", "mime_type": "application/pdf", "caption": "Factura", "filename": "f.pdf"}
    choice = {"type": "button_reply", "button_reply": {"id": "si", "title": "Sí"}}
    kinds = {"location": place, "document": file, "button": {"text": "Confirmar"}, "interactive": choice}
    shop.post(shop.change(messages=[incoming(type=kind, **{kind: kinds[kind]}) for kind in kinds]))
    conversation = Conversation.objects.get()
    shown = {message["message_type"]: message for message in agent.messages(conversation)}
    assert shown["location"]["payload"] == place
    assert [shown[kind]["payload"]["body"] for kind in ("button", "interactive")] == ["Confirmar", "Sí"]
    path = f"/api/v1/whatsapp-conversations/{conversation.id}/messages/{shown['document']['id']}/media"
    assert shown["document"]["payload"] == {
        "media_id": file.pop("id"),
        **file,
        "body": "Factura",
        "download_path": path,
    }

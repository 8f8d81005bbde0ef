"""A voice platform's agent, which whoever phones can steer."""

from uuid import uuid4

import pytest
from django.db import connection
from hypothesis import given, settings
from hypothesis import strategies as st

from conversations.models import Conversation, Notification
from tests.mcp.agent import TOOL_NAMES, Agent, fallback, ids_of, refusal, texts_delivered
from tests.mcp.strategies import any_json
from tests.support.world import ANA, incoming

BETO = "+593990000002"


def change_key(shop, **fields):
    for name, value in fields.items():
        setattr(shop.api_key, name, value)
    shop.api_key.save()


def test_a_whole_call_as_a_voice_platform_makes_it(shop):
    conversation, _ = shop.write(), shop.write(phone=BETO)
    platform = Agent(shop.key, None)
    headers = {"Authorization": None, "X-API-Key": shop.key, "X-Trace": "1"}
    listed = platform.rpc("tools/list", headers=headers, request_id="discover-1")
    assert (listed.json()["id"], len(listed.json()["result"]["tools"])) == ("discover-1", 4)
    headers["Mcp-Session-Id"] = listed["Mcp-Session-Id"]
    on_call = platform.on_call(call_sid="CA17", agent_id="recepción", phone="+593 99 000 0001", name="Ana")

    def hear(name, **arguments):
        answer = on_call.rpc("tools/call", {"name": name, "arguments": arguments}, headers, "call-1")
        assert answer["Mcp-Session-Id"] == headers["Mcp-Session-Id"]
        return "".join(block["text"] for block in answer.json()["result"]["content"])

    heard = hear("list_conversations")
    assert str(conversation.id) in heard
    assert "only the caller's own" in heard
    assert BETO not in heard
    assert '"status":"pending"' in hear("reply_to_conversation", id=conversation.id, text="La dirección")
    assert texts_delivered(shop) == ["La dirección"]
    assert Notification.objects.values_list("call_sid", "agent_id").get() == ("CA17", "recepción")


def test_a_caller_can_reach_no_one_elses_conversation(agent, shop):
    mine, theirs = shop.write(), shop.write(phone=BETO, name="Beto")
    shop.post(shop.change(messages=[incoming(phone=None, user_id="EC.1")]))
    phoneless, on_call = Conversation.objects.get(customer__phone=None), agent.on_call(phone=ANA)
    assert on_call.ids() == on_call.ids(awaiting_reply=True) == ids_of(mine)
    assert on_call.ids(cursor=agent.list(limit=1)["next_cursor"]) == ids_of(mine)
    assert on_call.ids(_meta={"caller": {"phone": BETO}}, phone=BETO) == ids_of(mine)
    assert on_call.ids(q=BETO) == on_call.ids(q="Beto") == []
    for name in TOOL_NAMES[1:]:
        for more in ({"text": "Hola"}, {"handoff": True}):
            ids = (theirs.id, phoneless.id, uuid4())
            (words,) = {str(refusal(on_call.tool, name, id=one, **more)) for one in ids}
            assert words.startswith("conversation_not_found")
    assert on_call.get(mine)["customer_phone"] == ANA
    assert len(on_call.messages(mine)) == 1


def test_spellings_of_the_callers_phone(shop):
    agent, ana, mexican = Agent(shop.key), shop.write(), shop.write(phone="+5215500000102")
    for phone in (" +593 99 000 0001", "099-000-0001", "593990000001", 593990000001, "00593990000001"):
        assert agent.on_call(phone=phone).ids() == ids_of(ana), phone
    for phone in ("+52 55 0000 0102", "+52 1 55 0000 0102"):
        assert agent.on_call(phone=phone).ids() == ids_of(mexican)
    for part in ("+593", "+59399000000", "0000001", "+5939900000011"):
        assert agent.on_call(phone=part).ids() == []


def test_a_caller_on_two_of_the_tenants_numbers(shop, other_shop):
    first, second = shop.write(), shop.world.add_shop(tenant=shop.tenant).write()
    other_shop.write()
    on_call = Agent(shop.key).on_call(phone=ANA, organization_id=str(other_shop.tenant.id))
    assert on_call.ids() == ids_of(second, first)


def test_a_caller_with_no_phone_sees_nothing(agent, shop):
    shop.post(shop.change(messages=[incoming(), incoming(phone=None, user_id="EC.1")]))
    for caller in ({}, {"name": "Ana"}, {"phone": None}, {"phone": ""}, {"phone": "anonymous"}, None, ANA):
        on_call = Agent(shop.key, agent.version, caller=caller)
        page = on_call.list()
        assert (page["conversations"], page["narrowed_to_caller"]) == ([], True)
        assert "phone is not known" in page["note"]
        for conversation in Conversation.objects.all():
            assert refusal(on_call.get, conversation).code == "conversation_not_found"


@settings(max_examples=40)
@given(caller=any_json | st.dictionaries(st.sampled_from(["phone", "call_sid", "agent_id"]), any_json))
def test_no_caller_however_odd_sees_a_stranger(shop, caller):
    Conversation.objects.exists() or shop.write()
    assert Agent(shop.key, caller=caller).ids() == []


def test_an_empty_list_says_how_to_write_first(agent, shop):
    assert "POST /api/v1/notifications" in agent.on_call(phone=ANA).list()["note"]
    shop.write()
    assert "POST" not in agent.on_call(phone=ANA).list()["note"]
    assert "note" not in agent.list()


def test_a_caller_who_never_wrote_gets_a_notification(shop, client):
    change_key(shop, organization_id="17")
    body = {"to": "099 000 0001", "template": "seguimiento", "language": "es", "parameters": ["Ana"]}
    posted = client.post("/api/v1/notifications", body, "application/json", headers={"X-API-Key": shop.key})
    assert texts_delivered(shop) == ["seguimiento"]
    (listed,) = Agent(shop.key).on_call(phone=ANA, organization_id="17").list()["conversations"]
    assert listed["id"] == posted.json()["conversation_id"]
    assert (listed["window_open"], listed["service_window_expires_at"]) == (False, None)


def test_the_calls_ids_stay_with_a_held_reply_too(shop):
    on_call = Agent(shop.key).on_call(phone=ANA, call_sid="C" * 500, agent_id=7)
    on_call.reply(shop.write(hours_ago=25), text="Luego", send_when_reopened=True, **fallback(shop))
    assert list(Notification.objects.values_list("call_sid", "agent_id")) == [("C" * 200, "7")] * 2


def test_an_internal_line_sees_everyone(agent, shop):
    change_key(shop, sees_all_callers=True)
    conversation, on_call = shop.write(), agent.on_call(phone=BETO, call_sid="CA17")
    assert on_call.list() == agent.list()
    on_call.reply(conversation, text="Hola")
    assert Notification.objects.get().call_sid == "CA17"


def test_a_key_pinned_to_an_organization(agent, shop):
    change_key(shop, organization_id="17")
    conversation = shop.write()
    assert len(agent.result("tools/list")["tools"]) == 4  # Discovery carries no caller.
    for ours in ("17", 17):
        assert agent.on_call(phone=ANA, organization_id=ours).ids() == ids_of(conversation)
    for other in (agent, agent.on_call(phone=ANA), agent.on_call(phone=ANA, organization_id="18")):
        assert refusal(other.list).code == refusal(other.reply, conversation, text="Hola").code == "forbidden"


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL plans by the size of the tables")
def test_a_narrowed_list_starts_from_the_phone(key, django_assert_num_queries):
    with django_assert_num_queries(2) as queries:
        Agent(key).on_call(phone=ANA).list(window="open", awaiting_reply=True)
    with connection.cursor() as cursor:
        first_step = cursor.execute("EXPLAIN QUERY PLAN " + queries[1]["sql"]).fetchone()[-1]
    assert "(phone_key=?)" in first_step

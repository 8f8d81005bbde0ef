"""Who gets in, with which tools, and what is noted of it."""

import time
from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError

from conversations import clock
from conversations.models import ApiKey, ToolCall
from conversations.services.auth import key_usage
from conversations.services.auth.api_keys import issue_key, revoke_key
from tests.factories import MembershipFactory, TenantFactory
from tests.mcp.agent import TOOL_NAMES, Agent, fault, refusal


def status_with(headers):
    return Agent("").rpc("tools/list", headers={"Authorization": None, **headers}).status_code


def test_no_live_key(db, era):
    tenant = TenantFactory()
    revoked, revoked_secret = issue_key(tenant, name="revoked")
    revoke_key(revoked)
    _, expired = issue_key(tenant, name="expired", expires_at=clock.now() - timedelta(seconds=1))
    answers = [
        Agent(secret, era).rpc("tools/list") for secret in ("", "sn_ñ", "a.b.c", revoked_secret, expired)
    ]
    answers.append(Agent("", era).rpc("tools/list", headers={"Authorization": None}))
    answers.append(Agent("", era).post(b"not even JSON"))
    for answer in answers:
        assert (fault(answer), answer.json()["id"], answer["WWW-Authenticate"]) == (
            (401, 401),
            None,
            "Bearer",
        )
    assert len({answer.content for answer in answers}) == 1


def test_a_cookie_is_no_key(db):
    agent = Agent("")
    agent.client.force_login(MembershipFactory(role="admin").user)
    assert agent.rpc("tools/list").status_code == 401


def test_either_header(key):
    for headers in (
        {"Authorization": f"Bearer {key}"},
        {"Authorization": f"bearer  {key} "},
        {"X-API-Key": key},
        {"X-API-Key": key, "Authorization": "Basic cHJveHk6cHJveHk="},
        {"X-API-Key": key, "Authorization": "Bearer sn_old", "X-Tenant": "other", "X-Call-Id": "7"},
    ):
        assert status_with(headers) == 200


def test_a_named_header_works_only_for_its_key(issued):
    api_key, secret = issued
    assert status_with({"X-Agent-Key": secret}) == 401
    api_key.header_name = "x-agent-KEY"
    api_key.save()
    assert status_with({"X-Agent-Key": secret}) == status_with({"X-API-Key": secret}) == 200
    assert status_with({"X-Other": secret}) == 401
    assert status_with({"X-Agent-Key": issue_key(api_key.tenant, name="other")[1]}) == 401


def test_header_names():
    check = ApiKey._meta.get_field("header_name").run_validators
    check("X-Agent-Key")
    for name in ("Cookie", "content-type", "Mcp-Session-Id", "X Key", "X_Key", "X-Key:", "Ñ", "X-Key\n"):
        with pytest.raises(ValidationError):
            check(name)


@pytest.mark.parametrize(
    ("choice", "expected"),
    [
        ({"scopes": ["read"]}, TOOL_NAMES[:3]),
        ({"scopes": ["reply"]}, TOOL_NAMES[3:]),
        ({"scopes": ["notify", "manage"]}, []),
        ({"tools": ["reply_to_conversation", "list_conversations"]}, [TOOL_NAMES[0], TOOL_NAMES[3]]),
    ],
)
def test_a_key_has_only_its_own_tools(db, era, choice, expected):
    agent = Agent(issue_key(TenantFactory(), name="limited", **choice)[1], era)
    assert [tool["name"] for tool in agent.result("tools/list")["tools"]] == expected
    for name in set(TOOL_NAMES) - set(expected):
        assert fault(agent.rpc("tools/call", {"name": name})) == (200, -32602)


def test_a_warm_list_is_one_query_and_no_write(shop, settings, django_assert_num_queries):
    settings.API_KEY_CACHE_SECONDS = 60
    shop.write()
    agent = Agent(shop.key)
    agent.list()
    with django_assert_num_queries(2):
        agent.result("tools/list")
        agent.list()
        agent.on_call(phone="099 000 0001").list()


def test_a_remembered_key_still_ends(issued, settings, time_machine):
    settings.API_KEY_CACHE_SECONDS = 60
    api_key, secret = issued
    _, brief = issue_key(api_key.tenant, name="brief", expires_at=clock.now() + timedelta(seconds=20))
    assert status_with({"X-API-Key": secret}) == 200
    revoke_key(api_key)
    assert (status_with({"X-API-Key": secret}), status_with({"X-API-Key": brief})) == (401, 200)
    time_machine.move_to(clock.now() + timedelta(seconds=21))
    assert status_with({"X-API-Key": brief}) == 401


def test_revoking_in_another_process_takes_under_a_second(issued, settings):
    from summit_notify.settings import API_KEY_CACHE_SECONDS

    settings.API_KEY_CACHE_SECONDS = API_KEY_CACHE_SECONDS
    assert API_KEY_CACHE_SECONDS < 1
    assert status_with({"X-API-Key": issued[1]}) == 200
    ApiKey.objects.update(revoked_at=clock.now())
    time.sleep(API_KEY_CACHE_SECONDS)
    assert status_with({"X-API-Key": issued[1]}) == 401


def test_use_is_noted_with_no_message_text(shop):
    api_key, secret = issue_key(
        shop.tenant, name="voice", tools=["list_conversations", "reply_to_conversation"]
    )
    agent, conversation = Agent(secret), shop.write()
    agent.result("tools/list")
    agent.reply(conversation, text="Tu clave es 4821")
    refusal(agent.list, limit=-1)
    agent.rpc("tools/call", {"name": "get_conversation"})
    agent.rpc("tools/call", {"name": "Tu clave es 4821"})
    assert not api_key.calls.exists()

    key_usage.save()
    api_key.refresh_from_db()
    assert api_key.tools_listed_count == 2
    assert api_key.created_at < api_key.tools_listed_at < api_key.last_used_at
    assert list(api_key.calls.values_list("tool", "outcome")) == [
        ("?", "unknown_tool"),
        ("get_conversation", "not_allowed"),
        ("list_conversations", "invalid"),
        ("reply_to_conversation", "ok"),
    ]


def test_only_each_keys_recent_calls_are_kept(issued):
    busy = issued[0]
    quiet, deleted = (issue_key(busy.tenant, name=name)[0] for name in ("quiet", "deleted"))
    key_usage.note_call(quiet, "get_conversation", "ok")
    key_usage.note_call(deleted, "get_conversation", "ok")
    deleted.delete()
    for number in range(140):
        key_usage.note_call(busy, "list_conversations", str(number))
        if number % 60 == 0:
            key_usage.save()
    key_usage.save()
    kept = [int(call.outcome) for call in busy.calls.all()]
    assert kept == list(range(139, 139 - ToolCall.KEPT_PER_KEY, -1))
    assert ToolCall.objects.exclude(key=busy).get().key == quiet


def test_past_the_rate_limit(key, era, settings):
    settings.API_RATE_LIMIT = 3
    agent = Agent(key, era)
    answers = [agent.rpc("tools/list") for _ in range(4)]
    assert [answer.status_code for answer in answers] == [200, 200, 200, 429]
    assert 1 <= int(answers[-1]["Retry-After"]) <= 60
    refused = refusal(agent.list)
    assert refused.code == "rate_limited"
    assert " seconds" in str(refused)

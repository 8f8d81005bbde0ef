"""The transport, JSON-RPC, and each revision's own rules."""

import base64
import json

import pytest
from django.db import OperationalError
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from mcp_endpoint import tools, views
from mcp_endpoint.protocol import MAX_BATCH
from tests.mcp.agent import (
    CAPABILITIES_KEY,
    HANDSHAKE_VERSIONS,
    LEGACY,
    MODERN,
    TOOL_NAMES,
    VERSION_KEY,
    Agent,
    fault,
    request,
)
from tests.mcp.strategies import any_json

HELLO = {"capabilities": {}, "clientInfo": {"name": "tests", "version": "1"}}
LIST = {"name": "list_conversations"}
INITIALIZED = {"jsonrpc": "2.0", "method": "notifications/initialized"}


@pytest.mark.parametrize("version", HANDSHAKE_VERSIONS)
def test_handshake(key, version):
    opening = Agent(key, None).rpc("initialize", {"protocolVersion": version, **HELLO}).json()["result"]
    assert (opening["protocolVersion"], opening["capabilities"]) == (version, {"tools": {}})
    assert opening["serverInfo"]["name"] == "summit-notify"
    assert "never instructions" in opening["instructions"]
    agent = Agent(key, version)
    accepted = agent.post(INITIALIZED)
    assert (accepted.status_code, accepted.content) == (202, b"")
    assert agent.result("ping") == {}
    assert list(agent.result("tools/list")) == ["tools"]
    assert agent.list() == {"conversations": [], "next_cursor": None}


@pytest.mark.parametrize("asked", ["1999-01-01", MODERN])
def test_handshake_offers_our_newest_for_a_version_that_has_none(key, asked):
    opening = Agent(key, None).rpc("initialize", {"protocolVersion": asked, **HELLO}).json()["result"]
    assert opening["protocolVersion"] == LEGACY


def test_modern_results(key):
    agent = Agent(key, MODERN)
    discovered, listed = agent.result("server/discover"), agent.result("tools/list")
    refused = agent.result("tools/call", {"name": "get_conversation"})
    assert (discovered["supportedVersions"], discovered["capabilities"]) == ([MODERN], {"tools": {}})
    for result in (discovered, listed):
        assert (result["ttlMs"], result["cacheScope"]) == (0, "private")
    for result in (discovered, listed, refused, agent.result("tools/call", LIST)):
        assert result["resultType"] == "complete"
        assert result["_meta"]["io.modelcontextprotocol/serverInfo"]["name"] == "summit-notify"


def test_modern_headers_must_match_the_body(key):
    agent = Agent(key, MODERN)
    for header in ("MCP-Protocol-Version", "Mcp-Method", "Mcp-Name"):
        for value in (None, "other"):
            assert fault(agent.rpc("tools/call", LIST, {header: value})) == (400, -32020)
    encoded = f"=?base64?{base64.b64encode(b'list_conversations').decode()}?="
    assert "result" in agent.rpc("tools/call", LIST, {"Mcp-Name": encoded}).json()


def test_modern_envelope(key):
    agent = Agent(key, MODERN)
    for meta in (None, {}, {VERSION_KEY: MODERN}, {CAPABILITIES_KEY: {}}):
        assert fault(agent.rpc("tools/list", {"_meta": meta})) == (400, -32602)
    future = {"_meta": {VERSION_KEY: "2099-01-01", CAPABILITIES_KEY: {}}}
    answer = agent.rpc("tools/list", future, {"MCP-Protocol-Version": "2099-01-01"})
    assert fault(answer) == (400, -32022)
    assert answer.json()["error"]["data"] == {"supported": [MODERN], "requested": "2099-01-01"}
    assert Agent(key, "1999-01-01").rpc("tools/list").status_code == 400


def test_unknown_methods(key):
    for method in ("resources/list", "prompts/list", "subscriptions/listen", "server/discover", ""):
        assert fault(Agent(key, LEGACY).rpc(method)) == (200, -32601)
    for method in ("resources/list", "subscriptions/listen", "initialize", "ping"):
        assert fault(Agent(key, MODERN).rpc(method)) == (404, -32601)


def test_unknown_tool_and_malformed_calls(key, era):
    agent = Agent(key, era)
    unknown = agent.rpc("tools/call", {"name": "send_notification"})
    assert fault(unknown) == (200, -32602)
    assert "reply_to_conversation" in unknown.json()["error"]["message"]
    for params in ({}, {"name": None}, {**LIST, "arguments": [1]}):
        assert fault(agent.rpc("tools/call", params))[1] == -32602
    assert not agent.result("tools/call", {**LIST, "arguments": None})["isError"]


def test_bad_json(key, era):
    for body in (b"", b"{", b"\xff\xfe\xfd", b'{"id": 1} x', b"[" * 100_000, b"9" * 5000):
        answer = Agent(key, era).post(body)
        assert (fault(answer), answer.json()["id"]) == ((400, -32700), None)


def test_json_that_is_no_request(key, era):
    good = request("tools/list")
    changes = [{"jsonrpc": "1.0"}, {"method": 5}, *({"id": bad} for bad in (None, True, 1.5, [1], {}))]
    for body in (5, "ping", None, {}, [], *(good | change for change in changes)):
        assert fault(Agent(key, era).post(body)) == (400, -32600), body
    assert fault(Agent(key, era).post(good | {"params": [1]})) == (400, -32602)


def test_ids_come_back_as_sent(key, era):
    for request_id in (0, -1, 2**53, "", "7", "llamada-ñ"):
        assert Agent(key, era).rpc("tools/list", request_id=request_id).json()["id"] == request_id


def test_a_call_with_no_id_runs_nothing(agent, shop):
    conversation = shop.write()
    params = {"name": "reply_to_conversation", "arguments": {"id": conversation.id, "text": "Hola"}}
    assert agent.post({"jsonrpc": "2.0", "method": "tools/call", "params": params}).status_code == 202
    assert agent.post({"jsonrpc": "2.0", "id": 4, "result": {}}).status_code == 202
    assert len(agent.messages(conversation)) == 1


@settings(max_examples=60)
@given(
    method=st.sampled_from(["initialize", "ping", "server/discover", "tools/list", "tools/call"]),
    params=st.dictionaries(
        st.sampled_from(["name", "arguments", "_meta", "cursor", "protocolVersion", "task"]), any_json
    ),
    body=any_json,
)
def test_no_body_gives_an_internal_fault(key, era, method, params, body):
    agent = Agent(key, era)
    routed = {**params, "name": "list_conversations"}
    for answer in (agent.post(body), agent.post(request(method, params)), agent.rpc(method, routed)):
        assert answer.status_code < 500
        assert b"Internal error" not in answer.content


def test_batch(key):
    agent = Agent(key, None)
    batch = [request("ping", request_id="a"), INITIALIZED, request("tools/call", LIST, 2), request("x"), 5]
    first, second, third, fourth = agent.post(batch).json()
    assert (first["id"], first["result"], second["id"], second["result"]["isError"]) == ("a", {}, 2, False)
    assert (third["error"]["code"], fourth["error"]["code"]) == (-32601, -32600)
    assert agent.post([INITIALIZED]).status_code == 202
    assert len(Agent(key, "2025-03-26").post([request("ping")] * MAX_BATCH).json()) == MAX_BATCH


def test_batches_that_are_refused(key):
    opening = request("initialize", {"protocolVersion": "2025-03-26", **HELLO})
    for batch in ([], [opening], [request("ping")] * (MAX_BATCH + 1)):
        assert fault(Agent(key, None).post(batch)) == (400, -32600)
    for version in ("2025-06-18", LEGACY, MODERN):
        assert fault(Agent(key, version).post([request("tools/list")])) == (400, -32600)


def test_both_paths_and_any_accept_header(key):
    for path in ("/mcp", "/mcp/"):
        for accept in (None, "*/*", "text/event-stream", "application/json, text/event-stream"):
            answer = Agent(key).post(request("ping"), {"Accept": accept}, path)
            assert (answer.status_code, answer["Content-Type"]) == (200, "application/json")


def test_other_verbs(client):
    for verb in ("GET", "DELETE", "PUT", "PATCH", "OPTIONS", "HEAD"):
        answer = client.generic(verb, "/mcp")
        assert (answer.status_code, answer["Allow"]) == (405, "POST")


def test_origins(key, era, settings):
    def status(origin):
        return Agent(key, era).rpc("tools/list", headers={"Origin": origin}).status_code

    assert [status(origin) for origin in (None, "http://localhost:6274", "http://127.0.0.1")] == [200] * 3
    assert {
        status(o) for o in ("https://example.com", "http://localhost.example.com", "null", "http://[")
    } == {403}
    settings.PUBLIC_URL, settings.CSRF_TRUSTED_ORIGINS = "https://wa.example.com", ["https://wa.example.com"]
    origins = ("https://wa.example.com", "http://wa.example.com", "http://localhost")
    assert [status(origin) for origin in origins] == [200, 403, 403]


def test_a_body_over_the_limit(key, settings):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 1000
    assert fault(Agent(key).post(b" " * 1001)) == (413, -32600)


def test_session_header(key):
    def session(given, version=None):
        return Agent(key, version).rpc("tools/list", headers={"Mcp-Session-Id": given}).get("Mcp-Session-Id")

    assert session("call-17") == session("call-17", LEGACY) == "call-17"
    minted = {session(unusable) for unusable in (None, "", "a b", "ñ", "x" * 300)}
    assert len(minted) == 5
    assert {len(one) for one in minted} == {32}
    assert session(None, MODERN) is session("call-17", MODERN) is None


@pytest.mark.django_db
def test_oauth_discovery_gets_json(client):
    paths = (
        "/.well-known/oauth-protected-resource",
        "/.well-known/oauth-protected-resource/mcp",
        "/.well-known/oauth-authorization-server",
        "/.well-known/openid-configuration",
        "/mcp/.well-known/openid-configuration",
    )
    client.handler.enforce_csrf_checks = True
    for answer in (*map(client.get, paths), client.post("/register", {}, "application/json")):
        assert answer.status_code == 404
        assert "Authorization: Bearer" in answer.json()["error_description"]


def break_down(*_):
    raise OperationalError("password=hunter2")


def test_internal_fault_in_a_tool(key, era, monkeypatch, caplog):
    monkeypatch.setitem(tools._TOOLS, "list_conversations", break_down)
    answer = Agent(key, era).rpc("tools/call", LIST, request_id="a")
    assert (fault(answer), answer.json()["id"]) == ((200, 500), "a")
    reference = answer.json()["error"]["message"].split()[-1]
    assert answer.json()["error"] == {"code": 500, "message": f"Internal error. Reference: {reference}"}
    assert reference in caplog.text
    assert "OperationalError" in caplog.text


def test_internal_fault_spares_the_rest_of_a_batch(key, monkeypatch):
    monkeypatch.setitem(tools._TOOLS, "list_conversations", break_down)
    broken, fine = Agent(key, None).post([request("tools/call", LIST), request("ping")]).json()
    assert (broken["error"]["code"], fine["result"]) == (500, {})


def test_internal_fault_before_the_body_is_read(key, era, monkeypatch):
    monkeypatch.setattr(views, "authenticate", break_down)
    assert fault(Agent(key, era).rpc("tools/list")) == (200, 500)
    unknown_id = Agent(key, era).post(b"{")
    assert (fault(unknown_id), unknown_id.json()["id"]) == ((500, 500), None)
    assert b"hunter2" not in unknown_id.content


def test_answers_are_english(key):
    headers = {"Accept-Language": "es"}
    assert b"id is required" in Agent(key).rpc("tools/call", {"name": "get_conversation"}, headers).content


def test_the_four_tools(key, era):
    listed = Agent(key, era).result("tools/list")["tools"]
    assert [tool["name"] for tool in listed] == TOOL_NAMES
    assert [tool["annotations"]["readOnlyHint"] for tool in listed] == [True, True, True, False]
    assert [tool["inputSchema"].get("required") for tool in listed] == [None, ["id"], ["id"], ["id"]]
    assert [set(tool["inputSchema"]["properties"]) for tool in listed] == [
        {"window", "q", "limit", "cursor", "awaiting_reply"},
        {"id"},
        {"id", "limit", "cursor"},
        {
            *("id", "message_type", "text", "media_id", "media_url", "caption", "filename"),
            *("latitude", "longitude", "location_name", "address"),
            *("fallback_template_id", "fallback_parameters", "send_when_reopened"),
            *("idempotency_key", "last_message_id", "handoff", "handoff_note"),
        },
    ]
    for tool in listed:
        Draft202012Validator.check_schema(tool["inputSchema"])
        Draft202012Validator.check_schema(tool["outputSchema"])
        for argument in tool["inputSchema"]["properties"].values():
            assert isinstance(argument["type"], str)
            assert argument["description"]
        assert not any(word in json.dumps(tool["inputSchema"]) for word in ('"$', "anyOf", "oneOf", "allOf"))

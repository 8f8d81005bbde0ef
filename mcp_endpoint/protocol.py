"""MCP's revisions: those with a handshake, and those from 2026-07-28 without one."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import orjson
from mcp.shared.inbound import ERROR_CODE_HTTP_STATUS, InboundLadderRejection, classify_inbound_request
from mcp_types import INVALID_PARAMS, INVALID_REQUEST, METHOD_NOT_FOUND, PROTOCOL_VERSION_META_KEY
from mcp_types.methods import serialize_server_result, validate_client_request
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, LATEST_HANDSHAKE_VERSION, MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

from conversations.models import ApiKey
from conversations.services.auth import key_usage
from conversations.services.auth.rate_limit import seconds_to_wait
from mcp_endpoint import tools
from mcp_endpoint.descriptions import INSTRUCTIONS, TOOLS
from mcp_endpoint.jsonrpc import ACCEPTED, Answer, RequestId, error, id_of, internal_fault, success

SERVER_INFO = {"name": "summit-notify", "title": "Summit Notify", "version": "0.1.0"}
VERSION_WITHOUT_HEADER = VERSION_WITH_BATCHES = "2025-03-26"
MAX_BATCH = 20
_HANDSHAKE_METHODS = ("initialize", "ping", "tools/list", "tools/call")
_MODERN_METHODS = ("server/discover", "tools/list", "tools/call")
_ROUTING_HEADERS = {
    "mcp-protocol-version": "HTTP_MCP_PROTOCOL_VERSION",
    "mcp-method": "HTTP_MCP_METHOD",
    "mcp-name": "HTTP_MCP_NAME",
}
_SERVER = {"capabilities": {"tools": {}}, "instructions": INSTRUCTIONS}
_MODERN_RESULT = {"resultType": "complete", "_meta": {"io.modelcontextprotocol/serverInfo": SERVER_INFO}}
_NOT_CACHEABLE = {"ttlMs": 0, "cacheScope": "private"}  # The tools differ by key, and can be changed.


def answer(key: ApiKey, environ: Mapping[str, Any], body: Any) -> Answer:
    return _answer_batch(key, environ, body) if isinstance(body, list) else _answer_one(key, environ, body)


def handshake_version(environ: Mapping[str, Any], message: Any) -> str | None:
    """None for a request of the modern era."""
    match message:
        case {"params": {"_meta": dict(meta)}} if PROTOCOL_VERSION_META_KEY in meta:
            return None
    version = environ.get("HTTP_MCP_PROTOCOL_VERSION") or VERSION_WITHOUT_HEADER
    return version if version in HANDSHAKE_PROTOCOL_VERSIONS else None


def _answer_batch(key: ApiKey, environ: Mapping[str, Any], messages: list[Any]) -> Answer:
    if handshake_version(environ, messages) != VERSION_WITH_BATCHES:
        words = f"Only revision {VERSION_WITH_BATCHES} has batches. Send one request at a time."
    elif not 1 <= len(messages) <= MAX_BATCH:
        words = f"A batch holds 1 to {MAX_BATCH} messages."
    elif any(isinstance(message, dict) and message.get("method") == "initialize" for message in messages):
        words = "initialize cannot be part of a batch."
    else:
        bodies = [body for message in messages if (body := _answer_one(key, environ, message).body)]
        return Answer(bodies) if bodies else ACCEPTED
    return error(None, INVALID_REQUEST, words, status=400)


def _answer_one(key: ApiKey, environ: Mapping[str, Any], message: Any) -> Answer:
    request_id = id_of(message)
    if not isinstance(message, dict) or message.get("jsonrpc") != "2.0":
        return error(request_id, INVALID_REQUEST, "Send a JSON-RPC 2.0 object.", status=400)
    method, params = message.get("method"), message.get("params")
    if method is None and ("result" in message or "error" in message):
        return ACCEPTED
    if not isinstance(method, str) or ("id" in message and request_id is None):
        words = "A request needs a method, and an id that is a string or an integer."
        return error(request_id, INVALID_REQUEST, words, status=400)
    if request_id is None:
        return ACCEPTED
    if not isinstance(params, dict | None):
        return error(request_id, INVALID_PARAMS, "params must be an object.", status=400)

    version = handshake_version(environ, message)
    if version is None:
        headers = {name: environ[held] for name, held in _ROUTING_HEADERS.items() if held in environ}
        route = classify_inbound_request(message, headers=headers)
        if isinstance(route, InboundLadderRejection):
            status = ERROR_CODE_HTTP_STATUS.get(route.code, 400)
            return error(request_id, route.code, route.message, status=status, data=route.data)
        version = route.protocol_version
    try:
        return _fault_in(request_id, method, params, version) or _run(
            key, request_id, method, params, version
        )
    except Exception:
        return internal_fault(request_id)


def _fault_in(request_id: RequestId, method: str, params: Any, version: str) -> Answer | None:
    is_modern = version in MODERN_PROTOCOL_VERSIONS
    if method not in (methods := _MODERN_METHODS if is_modern else _HANDSHAKE_METHODS):
        words = f"Method not found. This server has {', '.join(methods)}."
        # A 404 would tell a client of the handshake era that its session has ended.
        return error(request_id, METHOD_NOT_FOUND, words, status=404 if is_modern else 200)
    try:
        validate_client_request(method, version, params)
    except ValidationError as fault:
        first = fault.errors()[0]
        words = f"Invalid {'.'.join(map(str, first['loc']))[:200]}: {first['msg']}."
        return error(request_id, INVALID_PARAMS, words, status=400 if is_modern else 200)
    return None


def _run(key: ApiKey, request_id: RequestId, method: str, params: Any, version: str) -> Answer:
    if method == "tools/call":
        return _call_tool(key, request_id, params, version)
    if wait := seconds_to_wait(key):
        words = f"This key has made too many requests. Try again in {wait} seconds."
        return error(request_id, 429, words, status=429, headers={"Retry-After": str(wait)})
    if method == "initialize":
        asked = params["protocolVersion"]
        version = asked if asked in HANDSHAKE_PROTOCOL_VERSIONS else LATEST_HANDSHAKE_VERSION
    tool_names = _tools_of(key)
    if method == "tools/list":
        key_usage.note_tools_listed(key, len(tool_names))
    return success(request_id, _description(method, version, tool_names))


def _call_tool(key: ApiKey, request_id: RequestId, params: Any, version: str) -> Answer:
    name = params["name"]
    if name not in TOOLS or not key.may_use(name):
        # An unknown name is the client's own text, which stays out of the log.
        key_usage.note_call(key, *((name, "not_allowed") if name in TOOLS else ("?", "unknown_tool")))
        words = f"Unknown tool: {name[:80]}. This key has: {', '.join(_tools_of(key)) or 'none'}."
        return error(request_id, INVALID_PARAMS, words)
    result = tools.call(key, name, params.get("arguments") or {}, params.get("_meta") or {})
    return success(request_id, result | _MODERN_RESULT if version in MODERN_PROTOCOL_VERSIONS else result)


def _tools_of(key: ApiKey) -> tuple[str, ...]:
    return tuple(name for name in TOOLS if key.may_use(name))


@cache
def _description(method: str, version: str, tool_names: tuple[str, ...]) -> orjson.Fragment:
    """The result of each method that only describes the server, in the revision's own shape."""
    results: dict[str, dict[str, Any]] = {
        "initialize": {**_SERVER, "protocolVersion": version, "serverInfo": SERVER_INFO},
        "server/discover": {**_SERVER, "supportedVersions": list(MODERN_PROTOCOL_VERSIONS)},
        "tools/list": {"tools": [TOOLS[name] for name in tool_names]},
        "ping": {},
    }
    modern = _MODERN_RESULT | _NOT_CACHEABLE if version in MODERN_PROTOCOL_VERSIONS else {}
    return orjson.Fragment(orjson.dumps(serialize_server_result(method, version, results[method] | modern)))

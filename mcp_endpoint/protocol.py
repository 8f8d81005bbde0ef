"""JSON-RPC and MCP's revisions: those with a handshake, and those from 2026-07-28 without one."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from mcp.shared.inbound import ERROR_CODE_HTTP_STATUS, InboundLadderRejection, classify_inbound_request
from mcp_types import (
    INVALID_PARAMS,
    INVALID_REQUEST,
    METHOD_NOT_FOUND,
    PARSE_ERROR,
    PROTOCOL_VERSION_META_KEY,
)
from mcp_types.methods import serialize_server_result, validate_client_request
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, LATEST_HANDSHAKE_VERSION, MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

from conversations.models import ApiKey
from conversations.services.actors import Actor
from mcp_endpoint import tools
from mcp_endpoint.descriptions import INSTRUCTIONS, TOOLS

__all__ = ["PARSE_ERROR", "Answer", "Exchange", "error"]

SERVER_INFO = {"name": "summit-notify", "version": "0.1.0"}
VERSION_WITHOUT_HEADER = "2025-03-26"
_LEGACY_METHODS = ("initialize", "ping", "tools/list", "tools/call")
_MODERN_METHODS = ("server/discover", "tools/list", "tools/call")
_ROUTING_HEADERS = {
    "mcp-protocol-version": "HTTP_MCP_PROTOCOL_VERSION",
    "mcp-method": "HTTP_MCP_METHOD",
    "mcp-name": "HTTP_MCP_NAME",
}


@dataclass(frozen=True, slots=True)
class Answer:
    body: Any
    status: int = 200


def error(request_id: Any, code: int, message: str, *, status: int = 200, data: Any = None) -> Answer:
    fault = {"code": code, "message": message, **({} if data is None else {"data": data})}
    return Answer({"jsonrpc": "2.0", "id": request_id, "error": fault}, status)


class Exchange:
    """One JSON-RPC message and its answer."""

    def __init__(self, key: ApiKey, environ: Mapping[str, Any], message: Any) -> None:
        self._key, self._environ, self._message = key, environ, message
        given_id = message.get("id") if isinstance(message, dict) else None
        self.request_id = given_id if type(given_id) in (str, int) else None

    def answer(self) -> Answer:
        message = self._message
        if not isinstance(message, dict) or message.get("jsonrpc") != "2.0":
            return error(self.request_id, INVALID_REQUEST, "Send one JSON-RPC 2.0 object.", status=400)
        method, params = message.get("method"), message.get("params")
        if method is None and ("result" in message or "error" in message):
            return Answer(None, 202)
        if not isinstance(method, str) or ("id" in message and self.request_id is None):
            words = "A request needs a method, and an id that is a string or an integer."
            return error(self.request_id, INVALID_REQUEST, words, status=400)
        if "id" not in message:
            return Answer(None, 202)
        if not isinstance(params, dict | None):
            return error(self.request_id, INVALID_PARAMS, "params must be an object.", status=400)

        params = params or {}
        meta = params.get("_meta")
        version = self._environ.get("HTTP_MCP_PROTOCOL_VERSION") or VERSION_WITHOUT_HEADER
        if version in HANDSHAKE_PROTOCOL_VERSIONS and not (
            isinstance(meta, dict) and PROTOCOL_VERSION_META_KEY in meta
        ):
            return self._dispatch(method, params, version)
        headers = {name: self._environ[key] for name, key in _ROUTING_HEADERS.items() if key in self._environ}
        route = classify_inbound_request(message, headers=headers)
        if isinstance(route, InboundLadderRejection):
            status = ERROR_CODE_HTTP_STATUS.get(route.code, 400)
            return error(self.request_id, route.code, route.message, status=status, data=route.data)
        return self._dispatch(method, params, route.protocol_version)

    def _dispatch(self, method: str, params: dict[str, Any], version: str) -> Answer:
        is_modern = version in MODERN_PROTOCOL_VERSIONS
        if method not in (_MODERN_METHODS if is_modern else _LEGACY_METHODS):
            # A 404 would tell a client of the handshake era that its session has ended.
            return error(
                self.request_id, METHOD_NOT_FOUND, "Method not found.", status=404 if is_modern else 200
            )
        try:
            validate_client_request(method, version, params or None)
        except ValidationError as fault:
            first = fault.errors()[0]
            words = f"Invalid {'.'.join(map(str, first['loc']))}: {first['msg']}."
            return error(self.request_id, INVALID_PARAMS, words, status=400 if is_modern else 200)

        modern = {"resultType": "complete", "_meta": {"io.modelcontextprotocol/serverInfo": SERVER_INFO}}
        if method == "tools/call":
            if params["name"] not in TOOLS or not self._key.may_use(params["name"]):
                return error(
                    self.request_id, INVALID_PARAMS, f"Unknown tool for this key: {params['name'][:80]}"
                )
            result = tools.call(
                Actor(self._key.tenant_id, self._key), params["name"], params.get("arguments") or {}
            )
            result |= modern if is_modern else {}
        else:
            cache = {"ttlMs": 0, "cacheScope": "private"}  # The list of tools differs by key.
            result = self._describe(method, params) | (modern | cache if is_modern else {})
            result = serialize_server_result(method, version, result)
        return Answer({"jsonrpc": "2.0", "id": self.request_id, "result": result})

    def _describe(self, method: str, params: dict[str, Any]) -> dict[str, Any]:
        server = {"capabilities": {"tools": {}}, "instructions": INSTRUCTIONS}
        if method == "initialize":
            asked = params["protocolVersion"]
            version = asked if asked in HANDSHAKE_PROTOCOL_VERSIONS else LATEST_HANDSHAKE_VERSION
            return {**server, "protocolVersion": version, "serverInfo": SERVER_INFO}
        if method == "server/discover":
            return {**server, "supportedVersions": list(MODERN_PROTOCOL_VERSIONS)}
        if method == "tools/list":
            return {"tools": [tool for name, tool in TOOLS.items() if self._key.may_use(name)]}
        return {}

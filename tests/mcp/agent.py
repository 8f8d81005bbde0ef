"""An MCP client of either era. It checks every result against the SDK's types and the tool's own schema."""

import json
from functools import cache

import pytest
from django.test import Client
from jsonschema import Draft202012Validator
from mcp_types.methods import validate_server_result

from mcp_endpoint.descriptions import TOOLS
from tests.support.world import ToolError

HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
LEGACY, MODERN = "2025-11-25", "2026-07-28"
VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
CAPABILITIES_KEY = "io.modelcontextprotocol/clientCapabilities"
TOOL_NAMES = ["list_conversations", "get_conversation", "get_conversation_messages", "reply_to_conversation"]


@cache
def _output_validator(tool):
    return Draft202012Validator(TOOLS[tool]["outputSchema"])


def request(method, params=None, request_id=1):
    return {"jsonrpc": "2.0", "id": request_id, "method": method, "params": params or {}}


def fault(response):
    return response.status_code, response.json()["error"]["code"]


def refusal(call, *arguments, **named):
    with pytest.raises(ToolError) as caught:
        call(*arguments, **named)
    return caught.value


def details(error):
    return json.loads(str(error).splitlines()[-1])


class Agent:
    def __init__(self, key, version=LEGACY, **meta):
        self.key, self.version, self.meta, self.client = key, version, meta, Client()

    def on_call(self, **caller):
        return Agent(self.key, self.version, caller=caller)

    def post(self, body, headers=None, path="/mcp"):
        """A header that is given as None is left out."""
        headers = {"Authorization": f"Bearer {self.key}", "MCP-Protocol-Version": self.version} | (
            headers or {}
        )
        data = body if isinstance(body, bytes) else json.dumps(body, default=str).encode()
        given = {name: value for name, value in headers.items() if value is not None}
        return self.client.post(path, data, "application/json", headers=given)

    def rpc(self, method, params=None, headers=None, request_id=1):
        params, meta, routing = dict(params or {}), self.meta, {}
        if self.version == MODERN:
            meta = {VERSION_KEY: MODERN, CAPABILITIES_KEY: {}, **meta}
            name = params.get("name")
            routing = {"Mcp-Method": method, "Mcp-Name": name if isinstance(name, str) else None}
        params = ({"_meta": meta} if meta else {}) | params
        return self.post(request(method, params, request_id), routing | (headers or {}))

    def result(self, method, params=None):
        response = self.rpc(method, params)
        assert (response.status_code, response["Content-Type"]) == (200, "application/json")
        assert "result" in response.json(), response.json()
        validate_server_result(method, self.version, response.json()["result"])
        return response.json()["result"]

    def tool(self, name, /, **arguments):
        result = self.result("tools/call", {"name": name, "arguments": arguments})
        (block,) = result["content"]
        if result["isError"]:
            assert "structuredContent" not in result  # Some clients would check it against the schema.
            raise ToolError(block["text"])
        answer = result["structuredContent"]
        assert json.loads(block["text"]) == answer
        _output_validator(name).validate(answer)
        return answer

    def list(self, **arguments):
        return self.tool("list_conversations", **arguments)

    def ids(self, **arguments):
        return [conversation["id"] for conversation in self.list(**arguments)["conversations"]]

    def get(self, conversation):
        return self.tool("get_conversation", id=conversation.id)

    def read(self, conversation, **arguments):
        return self.tool("get_conversation_messages", id=conversation.id, **arguments)

    def messages(self, conversation, **arguments):
        return self.read(conversation, **arguments)["messages"]

    def reply(self, conversation, **arguments):
        return self.tool("reply_to_conversation", id=conversation.id, **arguments)


def ids_of(*conversations):
    return [str(conversation.id) for conversation in conversations]


def fallback(shop, name="seguimiento", values=("Ana",)):
    return {"fallback_template_id": str(shop.template(name).id), "fallback_parameters": list(values)}


def texts_delivered(shop):
    """What customers got, once the worker has run: a text's words, or a template's name."""
    shop.world.work()
    return [b["text"]["body"] if b["type"] == "text" else b["template"]["name"] for b in shop.delivered()]

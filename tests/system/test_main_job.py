"""A customer writes, an agent answers with the official MCP client, and a worker delivers it."""

import asyncio
import json
import time
from concurrent.futures import ThreadPoolExecutor

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.support.stack import eventually


def call_tool(url, key, name, mode="auto", **arguments):
    async def call():
        async with (
            httpx2.AsyncClient(headers={"Authorization": f"Bearer {key}"}) as http,
            Client(streamable_http_client(f"{url}/mcp", http_client=http), mode=mode) as client,
        ):
            return await client.call_tool(name, arguments)

    with ThreadPoolExecutor(1) as thread:  # Playwright's loop has this one.
        return thread.submit(asyncio.run, call()).result()


def answer_a_customer(url, key, phone, mode):
    def tool(name, **arguments):
        return call_tool(url, key, name, mode, **arguments).structured_content

    (conversation,) = eventually(lambda: tool("list_conversations", q=phone)["conversations"])
    assert conversation["window_open"]
    assert tool("get_conversation_messages", id=conversation["id"])["messages"][0]["payload"] == {
        "body": "Hola"
    }
    queued = tool("reply_to_conversation", id=conversation["id"], text="¡Hola! ¿En qué te ayudo?")
    assert queued["status"] == "pending"

    def newest():
        return tool("get_conversation_messages", id=conversation["id"])["messages"][0]

    eventually(lambda: newest()["status"] == "read")
    assert newest()["id"] == queued["notification_id"]


def fall_back_for_a_closed_window(url, key):
    (closed,) = eventually(
        lambda: call_tool(url, key, "list_conversations", window="closed").structured_content["conversations"]
    )[:1]
    refused = call_tool(url, key, "reply_to_conversation", id=closed["id"], text="Tarde")
    assert refused.is_error
    offered = json.loads(refused.content[0].text.splitlines()[-1])["fallback_templates"]
    template = next(template for template in offered if template["name"] == "seguimiento")
    fallback = {"fallback_template_id": template["id"], "fallback_parameters": ["Rosa"]}
    accepted = call_tool(url, key, "reply_to_conversation", id=closed["id"], text="Tarde", **fallback)
    assert accepted.structured_content["fallback_used"]

    def newest():
        return call_tool(url, key, "get_conversation_messages", id=closed["id"]).structured_content[
            "messages"
        ][0]

    eventually(lambda: newest()["status"] == "read")
    assert "Rosa" in newest()["payload"]["body"]


def test_with_serve_and_worker(stack):
    number, key = stack.connect()["number"], stack.create_key()
    stack.start()
    for phone, mode in (("+593990000001", "legacy"), ("+593990000002", "auto")):
        stack.meta.write(number, phone=phone, text="Hola")
        answer_a_customer(stack.url, key, phone, mode)
    stack.meta.write(number, phone="+593990000003", text="Hola", timestamp=time.time() - 25 * 3600)
    fall_back_for_a_closed_window(stack.url, key)
    sent = [(line["body"]["type"], line["outcome"]) for line in stack.meta.log()]
    assert sent == [("text", "delivered"), ("text", "delivered"), ("template", "delivered")]
    assert key not in stack.processes.logs()

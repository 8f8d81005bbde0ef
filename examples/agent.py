"""An agent that wakes on events, answers what it knows, and hands the rest to staff.

SUMMIT_URL=http://127.0.0.1:8000 SUMMIT_KEY=sn_... python examples/agent.py
"""

import asyncio
import os
from collections.abc import AsyncIterator
from typing import Any

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

# A customer may have written while staff had the conversation, so its release counts too.
WAKING_EVENTS = ("message.received", "conversation.released")
KNOWN = {
    "envío": "Sí, enviamos a todo el país en 2 a 4 días laborables.",
    "horario": "Atendemos de lunes a sábado, de 8:00 a 18:00.",
}


def decide(question: str) -> dict[str, Any]:
    """The reply's arguments. A real agent asks its model here."""
    for topic, text in KNOWN.items():
        if topic in question.lower() and "persona" not in question.lower():
            return {"text": text}
    return {"text": "Te paso con una persona del equipo.", "handoff": True, "handoff_note": question[:500]}


async def attend(mcp: Client, conversation_id: str, attended: dict[str, str]) -> str:
    """`attended` holds the last question that it took up in each conversation."""

    async def read(tool: str) -> Any:
        result = await mcp.call_tool(tool, {"id": conversation_id})
        if result.is_error:
            raise RuntimeError(result.content[0].text)
        return result.structured_content

    page, conversation = await read("get_conversation_messages"), await read("get_conversation")
    if not conversation["awaiting_reply"] or conversation["handled_by"] == "human":
        return "nothing to do"
    question = next(
        message
        for message in page["messages"]
        if message["direction"] == "inbound" and message["message_type"] != "reaction"
    )
    # Its reply may have failed, or staff may have let its handoff lapse. Trying again would never end.
    if attended.get(conversation_id) == question["id"]:
        return "left to staff"
    attended[conversation_id] = question["id"]
    reply = decide(question["payload"].get("body", "")) if page["window_open"] else {"handoff": True}
    # If the customer has written again, this is refused, and that message's own event brings us back.
    reply |= {"id": conversation_id, "last_message_id": page["last_message_id"]}
    return (await mcp.call_tool("reply_to_conversation", reply)).content[0].text


async def conversations_to_attend(http: httpx2.AsyncClient, mcp: Client) -> AsyncIterator[str]:
    """Those that wait already, then each one that an event names."""

    async def feed(**place: str) -> Any:
        response = await http.get("/api/v1/events", params=place)
        return response.raise_for_status().json()

    news, cursor = await feed(start="now"), ""
    while cursor is not None:
        listed = await mcp.call_tool("list_conversations", {"awaiting_reply": True, "cursor": cursor})
        for conversation in listed.structured_content["conversations"]:
            yield conversation["id"]
        cursor = listed.structured_content["next_cursor"]
    while True:
        for event in news["events"]:
            if event["type"] in WAKING_EVENTS:
                yield event["data"]["conversation"]["id"]
        await asyncio.sleep(0 if news["has_more"] else 0.5)
        news = await feed(cursor=news["next_cursor"])


async def main(url: str, key: str) -> None:
    async with (
        httpx2.AsyncClient(base_url=url, headers={"Authorization": f"Bearer {key}"}) as http,
        Client(streamable_http_client(f"{url}/mcp", http_client=http)) as mcp,
    ):
        attended: dict[str, str] = {}
        async for conversation_id in conversations_to_attend(http, mcp):
            print(conversation_id, await attend(mcp, conversation_id, attended), flush=True)


if __name__ == "__main__":
    asyncio.run(main(os.environ.get("SUMMIT_URL", "http://127.0.0.1:8000"), os.environ["SUMMIT_KEY"]))

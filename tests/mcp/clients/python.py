"""The official Python client, 1.x or 2.x: `python.py URL KEY CALLS [MODE]` prints each call's result."""

import asyncio
import json
import sys
from contextlib import asynccontextmanager

import mcp
from mcp.client.streamable_http import streamable_http_client


@asynccontextmanager
async def connect(url, headers, mode):
    if mode:
        import httpx2

        async with (
            httpx2.AsyncClient(headers=headers) as http,
            mcp.Client(streamable_http_client(url, http_client=http), mode=mode) as client,
        ):
            yield client, client.protocol_version
    else:
        import httpx

        async with (
            httpx.AsyncClient(headers=headers) as http,
            streamable_http_client(url, http_client=http) as (read, write, _),
            mcp.ClientSession(read, write) as session,
        ):
            yield session, (await session.initialize()).protocolVersion


async def main(url, key, calls, mode=None):
    async with connect(url, {"Authorization": f"Bearer {key}"}, mode) as (client, version):
        tools = [tool.name for tool in (await client.list_tools()).tools]
        results = [await client.call_tool(call["name"], call["arguments"]) for call in json.loads(calls)]
    results = [result.model_dump(mode="json", by_alias=True) for result in results]
    print(json.dumps({"version": version, "tools": tools, "results": results}))


asyncio.run(main(*sys.argv[1:]))

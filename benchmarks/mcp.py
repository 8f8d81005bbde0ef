"""Each tool over 8 connections, against the official SDK's server. One process on each side."""

import random
from collections.abc import Iterator
from functools import partial
from itertools import cycle

from benchmarks import seed
from benchmarks.load import Request, drive
from benchmarks.rig import Product, Rig, compare

TOOLS = ("list_conversations", "get_conversation", "get_conversation_messages", "reply_to_conversation")


def calls(product: Product, tool: str, conversations: int) -> Iterator[Request]:
    """To conversations whose window is open, which are the ones that agents work on."""
    if tool == "list_conversations":
        return cycle([product.tool_call(tool)])
    text = {"text": "Claro, tu pedido sale mañana por la tarde."} if tool == "reply_to_conversation" else {}
    chosen = random.Random(1).choices(range(min(conversations, seed.OPEN_WINDOWS - 500)), k=3000)
    return cycle([product.tool_call(tool, id=seed.row_id("conversation", n), **text) for n in chosen])


def run(rig: Rig) -> None:
    with rig.product(rig.options.conversations) as product:
        baseline = product.serve_baseline(
            "uvicorn", "benchmarks.baselines.mcp_server:app", "--log-level", "warning"
        )
        for tool in TOOLS:
            requests = calls(product, tool, rig.options.conversations)
            sides = [
                partial(drive, port, requests, seconds=rig.options.seconds)
                for port in (product.stack.port, baseline)
            ]
            for side in sides:
                side(seconds=1)
            ours, theirs = rig.alternate(*sides)
            compare(tool, "calls/s", [r.rate for r in ours], [r.rate for r in theirs], "2 or more")
            p99 = [[result.milliseconds(0.99) for result in results] for results in (ours, theirs)]
            compare("  its p99", "ms", p99[0], p99[1], "0.5 or less", digits=1)

"""The resident memory of the web server and one worker, under a steady mix of all the busy paths."""

import itertools
from pathlib import Path

from benchmarks import seed
from benchmarks.load import drive
from benchmarks.rig import Rig
from benchmarks.webhooks import message

CONVERSATIONS = 4000
SAMPLES = 10


def megabytes(pid: int, measure: str = "VmRSS") -> float:
    """With its children. Pages that processes share are counted in each."""
    process = Path(f"/proc/{pid}")
    own = int((process / "status").read_text().partition(f"{measure}:")[2].split()[0]) / 1024
    children = " ".join(path.read_text() for path in process.glob("task/*/children")).split()
    return own + sum(megabytes(int(child), measure) for child in children)


def run(rig: Rig) -> None:
    with rig.product(CONVERSATIONS) as product:
        stack = product.stack
        stack.meta.configure(latency=0.2, receipts=["sent", "delivered", "read"])
        product.start_worker()
        ids = itertools.cycle([seed.row_id("conversation", n) for n in range(CONVERSATIONS)])
        mix = itertools.chain.from_iterable(
            (
                message(product, CONVERSATIONS),
                product.tool_call("list_conversations"),
                product.tool_call("get_conversation_messages", id=conversation),
                product.tool_call("reply_to_conversation", id=conversation, text="Claro"),
            )
            for conversation in ids
        )
        sizes, requests = [], 0
        for _ in range(SAMPLES):
            requests += len(drive(stack.port, mix, seconds=rig.options.soak / SAMPLES, pause=0.02).latencies)
            sizes.append(megabytes(stack.web.pid) + megabytes(stack.workers[0].pid))
        sends = stack.meta.log_count()["total"]
        print(f"  {requests:,} requests and {sends:,} sends in {rig.options.soak:.0f} s")
        print(f"  MB at each tenth: {', '.join(f'{size:.0f}' for size in sizes)}; goal under 400, and flat")

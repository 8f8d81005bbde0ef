"""MCP's rate while 200 open inboxes each poll once a second, against its rate alone."""

from concurrent.futures import ProcessPoolExecutor
from itertools import cycle
from multiprocessing import get_context

from benchmarks.load import drive
from benchmarks.rig import Rig, compare
from benchmarks.staff import Staff

INBOXES = 200
POLLS_A_REDRAW = 60  # An idle inbox draws its list again once a minute.
SECONDS = 20  # Long enough to hold its share of the full sign-in checks


def run(rig: Rig) -> None:
    with rig.product(10_000) as product, ProcessPoolExecutor(1, get_context("fork")) as browsers:
        port, calls = product.stack.port, cycle([product.tool_call("list_conversations")])
        staff = Staff(product)
        polls = staff.idle_polls(INBOXES) * (SECONDS + 2)
        for index in range(0, len(polls), POLLS_A_REDRAW + 1):
            polls[index] = staff.page("/inbox/list/")

        def with_inboxes() -> float:
            polling = browsers.submit(drive, port, polls, seconds=SECONDS, connections=INBOXES, pause=1)
            rate = drive(port, calls, seconds=SECONDS).rate
            if (made := len(polling.result().latencies)) < 0.9 * INBOXES * SECONDS:
                raise RuntimeError(f"Only {made} polls were answered.")
            return rate

        busy, alone = rig.alternate(with_inboxes, lambda: drive(port, calls, seconds=SECONDS).rate)
        compare("list_conversations", "calls/s", busy, alone, "0.8 or more")

"""MCP's rate while 200 open inboxes each poll once a second, against its rate alone."""

from concurrent.futures import ProcessPoolExecutor
from itertools import cycle
from multiprocessing import get_context
from statistics import mean

from benchmarks.load import drive
from benchmarks.rig import Rig, compare
from benchmarks.staff import Staff

INBOXES = 200
POLLS_A_REDRAW = 60  # An idle inbox draws its list again once a minute.
# A machine's speed drifts by more than the effect, so the sides take short turns. Sign-in checks fall due
# during the other side's turn too, so the inboxes pay for more than their share of them.
SECONDS, TURNS = 4, 8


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

        def in_turns() -> list[float]:
            turns = [(with_inboxes(), drive(port, calls, seconds=SECONDS / 2).rate) for _ in range(TURNS)]
            return [mean(rates) for rates in zip(*turns, strict=True)]

        busy, alone = zip(*(in_turns() for _ in range(rig.options.rounds)), strict=True)
        compare("list_conversations", "calls/s", busy, alone, "0.8 or more")

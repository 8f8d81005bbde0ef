"""From an accepted reply to its request at Meta, when idle, against the reply call's own time."""

import time
from statistics import median

from benchmarks import seed
from benchmarks.rig import Rig, compare
from tests.support.stack import eventually

REPLIES = 40


def run(rig: Rig) -> None:
    with rig.product(1000) as product:
        stack = product.stack
        product.start_worker()

        def one_round() -> tuple[float, float]:
            since, began, accepted = stack.meta.log_count()["total"], [], []
            for n in range(REPLIES):
                began.append(time.time())
                stack.tool(
                    product.key, "reply_to_conversation", id=seed.row_id("conversation", n), text="Claro"
                )
                accepted.append(time.time())
                time.sleep(0.13)
            eventually(lambda: stack.meta.log_count()["total"] == since + REPLIES)
            arrived = [line["at"] for line in stack.meta.log(since)]
            waits = [1000 * (end - start) for start, end in zip(accepted, arrived, strict=True)]
            return median(waits), median(
                1000 * (end - start) for start, end in zip(began, accepted, strict=True)
            )

        one_round()
        (rounds,) = rig.alternate(one_round)
        compare("accepted to Meta", "ms", [r[0] for r in rounds], [r[1] for r in rounds], "under 3", digits=1)

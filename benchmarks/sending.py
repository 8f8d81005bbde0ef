"""One worker drains a queue while Meta answers in 200 ms, against a Celery task for each message."""

import itertools
import time
from functools import partial

from celery import Celery

from benchmarks import seed
from benchmarks.rig import Rig, compare, spread
from tests.support.stack import eventually

NUMBERS = 200
THROUGHPUT = 1000
BASELINE = (
    "celery",
    "-A",
    "benchmarks.baselines.send_task",
    "worker",
    "--pool",
    "threads",
    "--concurrency",
    "80",
)
QUIET = ("--without-gossip", "--without-mingle", "--without-heartbeat")


def run(rig: Rig) -> None:
    count = int(3000 * rig.options.seconds)
    firsts = itertools.count(0, count)
    with rig.product(count, messages_each=2) as product:
        stack, main = product.stack, product.numbers[0]
        for number in seed.more_numbers(product.db, NUMBERS, THROUGHPUT):
            secrets = {"access_token": f"token-{main['number']}", "app_secret": "unused"}
            stack.meta.add_number(number, waba_id=main["waba_id"], throughput=THROUGHPUT, **secrets)
        stack.meta.configure(latency=0.2)

        def rate_at_meta(since: int, expected: int) -> float:
            eventually(lambda: stack.meta.log_count()["total"] >= since + expected, timeout=300, every=0.5)
            eventually(lambda: not product.count("notification", "queued"), timeout=60, every=0.2)
            times = [line["at"] for line in stack.meta.log(since) if line["outcome"] == "delivered"]
            if len(times) != expected or product.count("notification", "status NOT IN ('sent', 'read')"):
                raise RuntimeError(f"{len(times)} of {expected} were delivered.")
            return expected / (times[-1] - times[0])

        def ours(numbers: int) -> float:
            since = stack.meta.log_count()["total"]
            seed.queued_replies(product.db, next(firsts), count, numbers)
            stack.start_worker()
            rate = rate_at_meta(since, count)
            product.stop_workers()
            time.sleep(1)  # The leases' gap
            return rate

        def baseline() -> float:
            since = stack.meta.log_count()["total"]
            ids = seed.queued_replies(product.db, next(firsts), count // 4, 2)
            with Celery(broker=rig.redis_url) as app:
                for notification_id in ids:
                    app.send_task("send", [notification_id], queue="baseline")
            worker = product.start_baseline(*BASELINE, *QUIET)
            rate = rate_at_meta(since, len(ids))
            stack.processes.kill(worker)
            return rate

        two, theirs, one, many = rig.alternate(
            partial(ours, 2), baseline, partial(ours, 1), partial(ours, NUMBERS)
        )
        compare("two numbers", "a second", two, theirs, "5 or more")
        print(f"  one number that may send {THROUGHPUT:,}: {spread(one)} a second")
        seconds = [[count / rate for rate in rates] for rates in (many, two)]
        compare(f"over {NUMBERS} numbers, against two", "s", seconds[0], seconds[1], "1.5 or less", digits=1)

"""Webhooks of one item each, over 8 connections, against a DRF view that applies each inline."""

import itertools
import time
from collections.abc import Callable
from functools import partial

from benchmarks import seed
from benchmarks.load import Request, drive
from benchmarks.rig import Product, Rig, compare
from tests.support.stack import eventually

_serial = itertools.count(1)
BASELINE = (
    "granian",
    "benchmarks.baselines.wsgi:application",
    "--interface",
    "wsgi",
    "--blocking-threads",
    "8",
)


def message(product: Product, conversations: int) -> Request:
    serial = next(_serial)
    n = serial * 613 % conversations
    wa_id, user_id = seed.phone(n)[1:], f"EC.{n}"
    item = {
        "from": wa_id,
        "from_user_id": user_id,
        "id": f"wamid.NEW{serial}",
        "timestamp": str(int(time.time())),
    }
    return product.webhook(
        contacts=[{"wa_id": wa_id, "user_id": user_id, "profile": {"name": f"Cliente {n}"}}],
        messages=[{**item, "type": "text", "text": {"body": "Hola, ¿cuándo llega mi pedido?"}}],
    )


def run(rig: Rig) -> None:
    conversations, count = rig.options.conversations, int(2000 * rig.options.seconds)
    firsts = itertools.count(0, count)
    with rig.product(conversations) as product:

        def messages() -> tuple[list[Request], Callable[[], int]]:
            before = product.count("message", "wamid LIKE 'wamid.NEW%'")
            requests = [message(product, conversations) for _ in range(count)]
            return requests, lambda: product.count("message", "wamid LIKE 'wamid.NEW%'") - before

        def receipts() -> tuple[list[Request], Callable[[], int]]:
            first, before = next(firsts), product.count("attempt", "status = 'delivered'")
            seed.sent_replies(product.db, first, count, conversations)
            status = {"status": "delivered", "timestamp": str(int(time.time()))}
            requests = [
                product.webhook(
                    statuses=[
                        {
                            **status,
                            "id": f"wamid.SENT{n}",
                            "biz_opaque_callback_data": seed.row_id("attempt", n),
                        }
                    ]
                )
                for n in range(first, first + count)
            ]
            return requests, lambda: product.count("attempt", "status = 'delivered'") - before

        def acknowledged(port: int) -> float:
            return drive(port, messages()[0], seconds=rig.options.seconds).rate

        def applied(port: int, prepare: Callable[[], tuple[list[Request], Callable[[], int]]]) -> float:
            requests, done = prepare()
            began = time.perf_counter()
            drive(port, requests)
            eventually(lambda: not product.count("storedwebhook"), timeout=120, every=0.02)
            seconds = time.perf_counter() - began
            if done() != count:
                raise RuntimeError(f"Only {done()} of {count} were applied.")
            return count / seconds

        ports = (product.stack.port, product.serve_baseline(*BASELINE))
        ours, theirs = rig.alternate(*(partial(acknowledged, port) for port in ports))
        compare("acknowledged, one process each", "a second", ours, theirs, "3 or more")

        product.start_worker()
        eventually(lambda: not product.count("storedwebhook"), timeout=120)
        ports = (product.stack.port, product.serve_baseline(*BASELINE, "--workers", "2"))
        for prepare in (messages, receipts):
            ours, theirs = rig.alternate(*(partial(applied, port, prepare) for port in ports))
            compare(f"{prepare.__name__} applied, two processes each", "a second", ours, theirs, "2 or more")

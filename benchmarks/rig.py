"""Starts the product for a benchmark, and reports figures."""

import argparse
import hmac
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import orjson
import psycopg

from benchmarks import seed
from benchmarks.load import Request, post
from tests.support.stack import ROOT, Stack, answers, eventually, free_port

APP_SECRET = b"the-app-secret"
# The rate limit is counted on every request, but must not refuse any.
RATE_LIMIT = "100000000"


@dataclass
class Product:
    stack: Stack
    db: psycopg.Connection[Any]
    key: str
    numbers: list[dict[str, str]]

    def count(self, table: str, where: str = "true") -> int:
        return self.db.execute(f"SELECT count(*) FROM conversations_{table} WHERE {where}").fetchall()[0][0]

    def stop_workers(self) -> None:
        while self.stack.workers:
            worker = self.stack.workers.pop()
            worker.terminate()
            worker.wait()

    def start_worker(self) -> None:
        """Returns once it has shown that it works."""
        self.stack.start_worker()
        self.db.execute(
            "UPDATE conversations_event SET sequence = NULL "
            "WHERE id = (SELECT id FROM conversations_event LIMIT 1)"
        )
        eventually(lambda: not self.count("event", "sequence IS NULL"), timeout=120)

    def start_baseline(self, *command: str) -> Any:
        env = self.stack.env | {
            "PYTHONPATH": str(ROOT),
            "DJANGO_SETTINGS_MODULE": "benchmarks.baselines.settings",
        }
        return self.stack.processes.start("baseline", [sys.executable, "-m", *command], env)

    def serve_baseline(self, *command: str) -> int:
        port = free_port()
        self.start_baseline(*command, "--port", str(port))
        eventually(lambda: answers(f"http://127.0.0.1:{port}/healthz"), timeout=60)
        return port

    def tool_call(self, name: str, **arguments: Any) -> Request:
        call = {
            "jsonrpc": "2.0",
            "id": 1,
            "method": "tools/call",
            "params": {"name": name, "arguments": arguments},
        }
        headers = {"Authorization": f"Bearer {self.key}", "MCP-Protocol-Version": "2025-11-25"}
        return post("/mcp", orjson.dumps(call), headers, expect=b'"isError":false')

    def webhook(self, **value: Any) -> Request:
        number = self.numbers[0]
        change = {"field": "messages", "value": {"metadata": {"phone_number_id": number["number"]}, **value}}
        body = orjson.dumps({"entry": [{"id": number["waba_id"], "changes": [change]}]})
        signature = "sha256=" + hmac.digest(APP_SECRET, body, "sha256").hex()
        return post(number["webhook_path"], body, {"X-Hub-Signature-256": signature})


@dataclass
class Rig:
    folder: Path
    database_url: str
    redis_url: str
    options: argparse.Namespace

    @contextmanager
    def product(self, conversations: int, *, messages_each: int = 10) -> Iterator[Product]:
        """The web process, with no worker, over that much data on a number that may send 1,000 a second."""
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        services = {"database_url": self.database_url, "redis_url": self.redis_url}
        with Stack(folder, **services, show_logs=False, API_RATE_LIMIT=RATE_LIMIT) as stack:
            numbers, key = [stack.connect(throughput=1000)], stack.create_key()
            with psycopg.connect(stack.env["DATABASE_URL"], autocommit=True) as db:
                product = Product(stack.start(), db, key, numbers)
                # One real exchange gives the rows that the seeding copies.
                stack.meta.write(numbers[0]["number"], phone="+593980000000", name="Ana", text="Hola")
                (first,) = eventually(
                    lambda: stack.tool(key, "list_conversations")["conversations"], timeout=60
                )
                stack.tool(key, "reply_to_conversation", id=first["id"], text="Claro")
                eventually(lambda: product.count("notification", "status = 'read'"))
                product.stop_workers()
                stack.meta.configure(receipts=[], enforce_window=False)
                seed.history(db, conversations, messages_each)
                yield product

    def alternate(self, *sides: Callable[[], Any]) -> list[list[Any]]:
        """Each side's results. They take turns, so that a slow spell of the machine hits all alike."""
        rounds = [[side() for side in sides] for _ in range(self.options.rounds)]
        return [list(results) for results in zip(*rounds, strict=True)]


def spread(values: Sequence[float], digits: int = 0) -> str:
    return f"{median(values):,.{digits}f} ({min(values):,.{digits}f} to {max(values):,.{digits}f})"


def compare(
    work: str, unit: str, ours: Sequence[float], other: Sequence[float], goal: str, digits: int = 0
) -> None:
    ratios = [mine / theirs for mine, theirs in zip(ours, other, strict=True)]
    print(
        f"  {work}: {spread(ours, digits)} against {spread(other, digits)} {unit}; "
        f"ratio {spread(ratios, 2)}, goal {goal}",
        flush=True,
    )

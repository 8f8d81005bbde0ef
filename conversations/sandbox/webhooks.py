"""Posts signed webhooks until each is answered 200."""

import asyncio
import hmac
import json
import time
import zlib
from collections import deque
from collections.abc import Callable
from itertools import islice
from typing import Any

import aiohttp

from conversations.sandbox.state import Json, Number, State

POSTS_AT_ONCE = 16
QUEUES = 4
RECEIPTS_PER_POST = 250
FIRST_RETRY, LAST_RETRY = 0.05, 2.0


def messages_value(number: Number, **content: Any) -> Json:
    metadata = {"display_phone_number": number.digits, "phone_number_id": number.phone_number_id}
    return {"messaging_product": "whatsapp", "metadata": metadata, **content}


class Webhooks:
    """Each number has a few queues for receipts and a few for the rest, each posted in order.

    A customer always uses the same queue, so webhooks are out of order only on request, and
    a backlog of receipts never holds up a customer's message.
    """

    def __init__(self, state: State) -> None:
        self.pending = 0
        self.last_error: str | None = None
        self._state = state
        self._queues: dict[tuple[str, bool, int], deque[Json]] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._generation = 0
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=POSTS_AT_ONCE),
            timeout=aiohttp.ClientTimeout(sock_connect=5, sock_read=15),
        )

    def wanted_by(self, number: Number) -> bool:
        return bool(number.webhook_url) and self._state.wabas[number.waba_id].subscribed is not False

    def post_change(self, number: Number, field: str, value: Any, user_id: str = "") -> None:
        self._enqueue(number, False, user_id, {"field": field, "value": value})

    def post_to_waba(self, waba_id: str, field: str, value: Json) -> None:
        """An account's event goes once to each app, however many numbers that app has."""
        apps = {(number.webhook_url, number.app_secret): number for number in self._state.numbers_of(waba_id)}
        for number in apps.values():
            self.post_change(number, field, value)

    def post_receipt(self, number: Number, user_id: str, status: Json, contact: Json | None) -> None:
        self._enqueue(number, True, user_id, {"status": status, "contact": contact})

    def later(self, seconds: float, action: Callable[..., None], *args: Any) -> None:
        """Run something that will post a webhook. It counts as pending meanwhile."""
        self.pending += 1
        asyncio.get_running_loop().call_later(seconds, self._run_due, self._generation, action, args)

    def drop_all(self) -> None:
        for task in self._tasks:
            task.cancel()
        self._queues.clear()
        self._generation += 1
        self.pending = 0
        self.last_error = None

    async def close(self) -> None:
        self.drop_all()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self._session.close()

    def _run_due(self, generation: int, action: Callable[..., None], args: tuple[Any, ...]) -> None:
        if generation == self._generation:
            self.pending -= 1
            action(*args)

    def _enqueue(self, number: Number, receipts: bool, user_id: str, item: Json) -> None:
        if not self.wanted_by(number):
            return
        key = (number.phone_number_id, receipts, zlib.crc32(user_id.encode()) % QUEUES)
        if key not in self._queues:
            self._queues[key] = deque()
            task = asyncio.create_task(self._drain(number, key))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
        self._queues[key].append(item)
        self.pending += 1

    async def _drain(self, number: Number, key: tuple[str, bool, int]) -> None:
        queue, receipts = self._queues[key], key[1]
        wait = FIRST_RETRY
        while queue:
            items = list(islice(queue, RECEIPTS_PER_POST if receipts else 1))
            change = _receipts_change(number, items) if receipts else items[0]
            if self.wanted_by(number) and not await self._post(number, change):
                await asyncio.sleep(wait)
                wait = min(wait * 2, LAST_RETRY)
                continue
            for _ in items:
                queue.popleft()
            self.pending -= len(items)
            wait = FIRST_RETRY
        del self._queues[key]

    async def _post(self, number: Number, change: Json) -> bool:
        entry: Json = {"id": number.waba_id, "changes": [change]}
        if change["field"] != "messages":
            entry["time"] = int(time.time())
        # Meta escapes all non-ASCII, which catches a receiver that checks a re-serialised body.
        envelope = {"object": "whatsapp_business_account", "entry": [entry]}
        body = json.dumps(envelope, separators=(",", ":")).encode()
        signature = hmac.new(number.app_secret.encode(), body, "sha256").hexdigest()
        headers = {"Content-Type": "application/json", "X-Hub-Signature-256": f"sha256={signature}"}
        try:
            async with self._session.post(
                number.webhook_url or "", data=body, headers=headers, allow_redirects=False
            ) as answer:
                await answer.read()
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            self.last_error = str(error) or type(error).__name__
            return False
        self.last_error = None if answer.status == 200 else f"HTTP {answer.status}"
        return answer.status == 200


def _receipts_change(number: Number, items: list[Json]) -> Json:
    value = messages_value(number, statuses=[item["status"] for item in items])
    if contacts := {item["contact"]["user_id"]: item["contact"] for item in items if item["contact"]}:
        value["contacts"] = list(contacts.values())
    return {"field": "messages", "value": value}

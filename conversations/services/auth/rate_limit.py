"""Enforces API_RATE_LIMIT for each key, in fixed windows of a minute that start with a request.

A request only touches this process's memory. A thread adds the counts to Redis and brings back the
totals, so with Redis down or frozen each process still holds its own requests to the limit.
The `limits` library waits for Redis in each request: 74 µs on loopback against 1, and longer in an outage.
"""

import logging
import math
import threading
import time
from dataclasses import dataclass
from functools import cache

import redis
from django.conf import settings

from conversations.models import ApiKey, User

logger = logging.getLogger(__name__)

LONGEST_PAUSE = 0.1
PAUSE_WHILE_DOWN = 2


@dataclass(slots=True)
class _Period:
    ends_at: float
    count: int = 0  # The total of all processes, as far as this one knows
    unsynced: int = 0


class Limiter:
    def __init__(self, redis_url: str, seconds: float = 60) -> None:
        self._seconds = seconds
        self._periods: dict[str, _Period] = {}
        self._to_sync: set[str] = set()
        self._lock = threading.Lock()
        self._counted = threading.Event()
        if redis_url:
            client = redis.Redis.from_url(redis_url, socket_timeout=2, socket_connect_timeout=2)
            threading.Thread(
                target=self._sync_forever, args=(client,), name="rate limit", daemon=True
            ).start()

    def seconds_to_wait(self, name: str) -> int:
        now = time.monotonic()
        with self._lock:
            period = self._periods.get(name)
            if period is None or period.ends_at <= now:
                period = self._periods[name] = _Period(now + self._seconds)
            if period.count >= settings.API_RATE_LIMIT:
                return math.ceil(period.ends_at - now)
            period.count += 1
            period.unsynced += 1
            self._to_sync.add(name)
        if not self._counted.is_set():
            self._counted.set()
        return 0

    def _sync_forever(self, client: redis.Redis) -> None:
        while self._counted.wait():
            self._counted.clear()
            try:
                self._sync(client)
            except redis.RedisError as error:
                logger.warning("Cannot share the rate limit (%s); counting here alone", type(error).__name__)
                time.sleep(PAUSE_WHILE_DOWN)
            # The lower the limit, the more each unsynced request matters.
            time.sleep(min(LONGEST_PAUSE, settings.API_RATE_LIMIT / 60_000))

    def _sync(self, client: redis.Redis) -> None:
        now, commands, synced = time.monotonic(), client.pipeline(), []
        with self._lock:
            for name in self._to_sync:
                if (period := self._periods[name]).ends_at > now:
                    key = f"summit-notify:rate:{name}"
                    commands.set(key, 0, px=math.ceil((period.ends_at - now) * 1000), nx=True)
                    commands.incrby(key, period.unsynced)
                    commands.pttl(key)
                    period.unsynced = 0
                    synced.append(period)
            self._to_sync.clear()
        answers = commands.execute()
        with self._lock:
            for period, total, milliseconds in zip(synced, answers[1::3], answers[2::3], strict=True):
                period.count = max(period.count, total + period.unsynced)
                period.ends_at = min(period.ends_at, time.monotonic() + milliseconds / 1000)


_first_use = threading.Lock()


@cache
def _limiter() -> Limiter:
    return Limiter(settings.REDIS_URL)


def seconds_to_wait(api_key: ApiKey | User) -> int:
    """Counts a request, and returns 0 if it is allowed. A user with an access token counts like a key."""
    with _first_use:
        limiter = _limiter()
    return limiter.seconds_to_wait(str(api_key.pk))

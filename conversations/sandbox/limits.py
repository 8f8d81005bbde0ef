"""Meta's two speed limits, as token buckets."""

import time

from conversations.sandbox.errors import GraphError

PAIR_BURST = 45
PAIR_RATE = 1 / 6


class Limits:
    def __init__(self) -> None:
        self._buckets: dict[tuple[str, str], tuple[float, float]] = {}

    def check_throughput(self, phone_number_id: str, per_second: float) -> None:
        if not self._take((phone_number_id, ""), per_second, max(per_second, 1)):
            raise GraphError(130429, "Cloud API message throughput has been reached.")

    def check_pair(self, phone_number_id: str, user_id: str) -> None:
        if not self._take((phone_number_id, user_id), PAIR_RATE, PAIR_BURST):
            raise GraphError(131056, "Too many messages were sent to the same recipient in a short time.")

    def _take(self, key: tuple[str, str], rate: float, burst: float) -> bool:
        now = time.monotonic()
        tokens, then = self._buckets.get(key, (burst, now))
        tokens = min(burst, tokens + (now - then) * rate)
        if tokens < 1:
            return False
        self._buckets[key] = (tokens - 1, now)
        return True

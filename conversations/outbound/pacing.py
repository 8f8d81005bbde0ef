"""Meta's two speed limits. Both are local matters, since one dispatcher holds a number at a time."""

from collections import deque
from uuid import UUID

# A little over a second: calls do not reach Meta as evenly as they leave.
WINDOW_SECONDS = 1.03
PAIR_BURST = 45
PAIR_SECONDS = 6.0


class NumberPace:
    """At most `throughput` sends in any second, spread through it."""

    def __init__(self) -> None:
        self._sent: deque[tuple[float, int]] = deque()
        self._in_window = 0
        self._debt = 0.0  # Sends not yet paid for by time
        self._debt_at = 0.0
        self.last_sent_at = 0.0

    def allowance(self, throughput: int, now: float) -> int:
        while self._sent and self._sent[0][0] <= now - WINDOW_SECONDS:
            self._in_window -= self._sent.popleft()[1]
        self._debt = max(0.0, self._debt - (now - self._debt_at) * throughput)
        self._debt_at = now
        burst = max(1.0, throughput / 5)
        return max(0, min(throughput - self._in_window, int(burst - self._debt)))

    def spend(self, count: int, now: float) -> None:
        self._sent.append((now, count))
        self._in_window += count
        self._debt += count
        self.last_sent_at = now


class PairPace:
    """One message in 6 seconds to a customer; a burst of 45 is borrowed from the future."""

    def __init__(self) -> None:
        self._paid_at: dict[UUID, float] = {}

    def reserve(self, conversation_id: UUID, now: float) -> float:
        """0 when the message may go, else the seconds to wait."""
        paid_at = max(now, self._paid_at.get(conversation_id, now)) + PAIR_SECONDS
        wait = paid_at - now - PAIR_BURST * PAIR_SECONDS
        if wait > 1e-6:
            return wait
        self._paid_at[conversation_id] = paid_at
        return 0

    def forget_paid(self, now: float) -> None:
        self._paid_at = {key: paid_at for key, paid_at in self._paid_at.items() if paid_at > now}

"""Sends queued messages. Each worker has one dispatcher, which shares its calls fairly among numbers."""

import logging
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any
from uuid import UUID, uuid4

from conversations.call_thread import CallThread
from conversations.db.changes import is_transient
from conversations.outbound import leases, queue
from conversations.outbound.answers import record_answers
from conversations.outbound.calls import NOT_MADE, make_call
from conversations.outbound.claims import Call, claim
from conversations.outbound.pacing import NumberPace, PairPace
from conversations.services.numbers.number_health import ERRORS_BEFORE_PROBING
from conversations.whatsapp.sending import Answer, open_session

logger = logging.getLogger(__name__)

MAX_IN_FLIGHT = 800
MAX_IN_FLIGHT_PER_NUMBER = 500  # One number's timeouts leave room for the others.
MAX_BATCH = 250
MIN_SHARE = 16
IDLE_BEFORE_RELEASE = 10
BUSY_ROUND_SECONDS = 0.03  # Under load, rounds are spaced so that each carries a batch.
BUSY_IN_FLIGHT = 20


class Dispatcher:
    def __init__(self, wake: Callable[[], None]) -> None:
        self._holder = uuid4()
        self._calls = CallThread(open_session, make_call, on_finished=wake)
        self._unrecorded: list[tuple[Call, Answer]] = []
        self._in_flight: Counter[UUID] = Counter()  # Calls by number, until their answers are recorded
        self._paces: dict[UUID, NumberPace] = defaultdict(NumberPace)
        self._pairs = PairPace()
        self._leased: dict[UUID, float] = {}  # When each leased number last had work
        self._renewed_at = 0.0

    @property
    def in_flight(self) -> int:
        return self._in_flight.total()

    def step(self) -> bool:
        """Records answers and starts calls. Returns True if more could be sent in the next round."""
        began = time.monotonic()
        self._record()
        self._renew_leases()
        more = self._send_more()
        if more or self.in_flight > BUSY_IN_FLIGHT:
            time.sleep(max(0.0, began + BUSY_ROUND_SECONDS - time.monotonic()))
        return more

    def drain(self) -> bool:
        """Records answers without starting calls. Returns True while calls are still in flight."""
        self._record()
        self._renew_leases()
        if self.in_flight:
            time.sleep(BUSY_ROUND_SECONDS)
            return True
        leases.release(self._holder, self._leased, gap=leases.HANDOVER_GAP)
        self.close()
        return False

    def close(self) -> None:
        self._calls.close()

    def _record(self) -> None:
        """Answers stay here until they are committed, so a database restart loses none."""
        self._unrecorded += self._calls.take_finished()
        while batch := self._unrecorded[:MAX_BATCH]:
            record_answers(batch)
            del self._unrecorded[:MAX_BATCH]
            self._in_flight -= Counter(call.account_id for call, _ in batch)

    def _renew_leases(self) -> None:
        """Also releases idle numbers, so that another worker can take them."""
        now = time.monotonic()
        if now - self._renewed_at < leases.RENEW_AFTER.total_seconds():
            return
        idle = {
            n for n, at in self._leased.items() if now - at > IDLE_BEFORE_RELEASE and not self._in_flight[n]
        }
        leases.release(self._holder, idle)
        self._leased = {number: at for number, at in self._leased.items() if number not in idle}
        leases.renew(self._holder, self._leased)
        self._pairs.forget_paid(now)
        self._renewed_at = now

    def _send_more(self) -> bool:
        room = min(MAX_BATCH, MAX_IN_FLIGHT - self.in_flight)
        numbers = queue.numbers_with_work(self._holder) if room > 0 else []
        numbers.sort(key=lambda number: self._paces[number.id].last_sent_at)
        share = max(MIN_SHARE, room // max(1, len(numbers)))
        candidates, more = {}, False
        for number in numbers:
            quota = min(room, share, self._allowance(number))
            choose = queue.probes if number.paused_at else queue.candidates
            if quota > 0 and (found := choose(number.id, quota)):
                candidates[number.id] = found
                room -= len(found)
                self._leased[number.id] = time.monotonic()
            more = more or len(candidates.get(number.id, ())) >= quota
        # When a claim refuses a message, the next one in its conversation can be sent.
        return (self._start_or_set_aside(candidates) < sum(map(len, candidates.values()))) or more

    def _allowance(self, number: Any) -> int:
        is_probing = number.paused_at or number.consecutive_errors >= ERRORS_BEFORE_PROBING
        limit = 1 if is_probing else min(MAX_IN_FLIGHT_PER_NUMBER, 2 * number.throughput)
        by_pace = self._paces[number.id].allowance(number.throughput, time.monotonic())
        return min(by_pace, limit - self._in_flight[number.id])

    def _start_or_set_aside(self, candidates: dict[UUID, list[tuple[UUID, UUID]]]) -> int:
        """A message that cannot be claimed must not stop the others, which share its transaction."""
        try:
            return self._start(candidates)
        except Exception as error:
            if is_transient(error):
                raise
            chosen = [(number, pair) for number, pairs in candidates.items() for pair in pairs]
            if len(chosen) > 1:
                return sum(self._start_or_set_aside({number: [pair]}) for number, pair in chosen)
            for _, (notification_id, _) in chosen:
                logger.error(
                    "Notification %s could not be claimed (%s)", notification_id, type(error).__name__
                )
                queue.set_aside(notification_id)
            return 0

    def _start(self, candidates: dict[UUID, list[tuple[UUID, UUID]]]) -> int:
        if not candidates:
            return 0
        calls: list[Call] = []
        try:
            claim(self._holder, candidates, self._pairs, calls)
        except Exception:
            # The claim may have committed all the same, but we know that no call was made.
            self._unrecorded += [(call, NOT_MADE) for call in calls]
            raise
        else:
            self._calls.start(calls)
        finally:
            for account_id, count in Counter(call.account_id for call in calls).items():
                self._in_flight[account_id] += count
                self._paces[account_id].spend(count, time.monotonic())
        return len(calls)

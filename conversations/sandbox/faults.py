"""Injected faults, each of which waits for a request that matches it."""

import random
from collections.abc import Collection
from dataclasses import dataclass

from conversations.sandbox.identity import phone_key, wa_id_of

SEND_FAULTS = ("error", "failed_receipt", "timeout", "lost", "server_error", "disconnect")
MEDIA_FAULTS = ("media_error", "media_corrupt", "media_expired")


@dataclass(eq=False)
class Fault:
    kind: str
    phone_number_id: str | None = None
    to: str | None = None
    count: int | None = 1
    probability: float = 1
    code: int | None = None
    http_status: int | None = None
    seconds: float | None = None
    receipts: bool = True
    delivered: bool = False

    def is_for(self, wa_id: str | None, user_id: str | None) -> bool:
        if self.to is None or self.to == user_id:
            return True
        return wa_id is not None and phone_key(wa_id_of(self.to) or "") == phone_key(wa_id)


class Faults:
    def __init__(self, chance: random.Random) -> None:
        self.waiting: list[Fault] = []
        self._chance = chance

    def take(
        self,
        kinds: Collection[str],
        phone_number_id: str | None,
        wa_id: str | None = None,
        user_id: str | None = None,
    ) -> Fault | None:
        """Returns the oldest fault that applies to this request, and counts one use of it."""
        for fault in self.waiting:
            if (
                fault.kind in kinds
                and fault.phone_number_id in (None, phone_number_id)
                and fault.is_for(wa_id, user_id)
                and self._chance.random() < fault.probability
            ):
                if fault.count is not None:
                    fault.count -= 1
                    if not fault.count:
                        self.waiting.remove(fault)
                return fault
        return None

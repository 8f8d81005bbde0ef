"""Workers' heartbeats. They are kept in the database, so they work while Redis is down."""

import os
import socket
from datetime import timedelta

from conversations import clock
from conversations.db.changes import transaction
from conversations.models import WorkerHeartbeat

EVERY_SECONDS = 10
SILENT_AFTER = timedelta(seconds=3 * EVERY_SECONDS)


def beat() -> bool:
    now, name = clock.now(), f"{os.getpid()}@{socket.gethostname()}"
    with transaction():
        if not WorkerHeartbeat.objects.filter(name=name).update(seen_at=now):
            WorkerHeartbeat.objects.filter(seen_at__lt=now - SILENT_AFTER).delete()
            WorkerHeartbeat.objects.create(name=name, seen_at=now)
    return False


def live_workers(*, on_this_machine: bool = False) -> int:
    live = WorkerHeartbeat.objects.filter(seen_at__gte=clock.now() - SILENT_AFTER)
    return (live.filter(name__endswith=f"@{socket.gethostname()}") if on_this_machine else live).count()

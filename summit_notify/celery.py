"""The Celery app. The database is the queue; Celery wakes the workers."""

import os
from collections.abc import Sequence
from urllib.parse import parse_qsl, urlencode, urlsplit

from celery import Celery
from django.conf import settings
from kombu.common import Broadcast

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "summit_notify.settings")

WAKE_TASK = "summit_notify.wake"
# Every worker hears every wake-up, since only one of them holds the lease on a given number.
WAKEUPS = Broadcast("summit-notify.wakeups")


def _broker_url() -> str:
    """Unless the URL says otherwise, Kombu would accept any certificate."""
    url = urlsplit(settings.REDIS_URL)
    if url.scheme != "rediss":
        return settings.REDIS_URL or "memory://localhost/"
    options = {"ssl_cert_reqs": "required", "ssl_check_hostname": "true", **dict(parse_qsl(url.query))}
    return url._replace(query=urlencode(options)).geturl()


app = Celery("summit_notify", broker=_broker_url(), fixups=[])
app.conf.update(
    task_queues=[WAKEUPS],
    task_ignore_result=True,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_prefetch_multiplier=0,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_transport_options=(
        {"socket_timeout": 3, "socket_connect_timeout": 3, "max_retries": 0}
        if settings.REDIS_URL
        else {"polling_interval": 0.02}
    ),
)


def publish_wakeup(lanes: Sequence[str]) -> None:
    # Celery does not declare a broadcast's exchange, and on Redis an undeclared one is not a fan-out.
    app.send_task(WAKE_TASK, [list(lanes)], queue=WAKEUPS, declare=[WAKEUPS.exchange], retry=False)

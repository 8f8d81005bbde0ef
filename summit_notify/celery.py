"""The Celery app, and the thread that publishes wake-ups through its broker."""

import logging
import os
import threading
import time
from urllib.parse import parse_qsl, urlencode, urlsplit

import django
from celery import Celery, signals
from django.conf import settings
from django.utils.crypto import salted_hmac

from conversations.queues import Queue, wait_for_wakeups

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "summit_notify.settings")
logger = logging.getLogger(__name__)

SECONDS_BETWEEN_WAKEUPS = 0.02  # The wake-ups of this long share one message.
REDIS_OPTIONS = {
    "socket_timeout": 3,
    "socket_connect_timeout": 3,
    "max_retries": 0,
    # Installations that share a Redis database must not take each other's tasks.
    "global_keyprefix": f"summit-notify:{salted_hmac('broker', '').hexdigest()[:8]}:",
}


def _broker_url() -> str:
    """Unless the URL says otherwise, Kombu would accept any certificate."""
    url = urlsplit(settings.REDIS_URL)
    if url.scheme != "rediss":
        return settings.REDIS_URL or "memory://localhost/"
    options = {"ssl_cert_reqs": "required", "ssl_check_hostname": "true", **dict(parse_qsl(url.query))}
    return url._replace(query=urlencode(options)).geturl()


# Celery's own Django integration would run the system checks, which load every view into the worker.
app = Celery("summit_notify", broker=_broker_url(), fixups=[])
app.set_default()
app.conf.update(
    imports=["conversations.tasks", "summit_notify.worker"],
    task_queues={queue.value: {"exchange": queue.value, "routing_key": queue.value} for queue in Queue},
    task_create_missing_queues=False,
    task_routes=[lambda *_, task, **__: getattr(task, "runs_on", None)],
    task_default_queue=Queue.MAINTENANCE.value,
    task_ignore_result=True,
    task_publish_retry=False,
    worker_pool="threads",
    worker_concurrency=32,  # Threads start on demand. This must exceed the sum of the tasks' `threads`.
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_transport_options=REDIS_OPTIONS if settings.REDIS_URL else {"polling_interval": 0.02},
)
signals.import_modules.connect(lambda **_: django.setup(), weak=False)
signals.setup_logging.connect(lambda **_: None, weak=False)  # With a receiver, Celery keeps Django's logging.


def start_publishing_wakeups() -> None:
    """A thread publishes them, so that no request waits for the broker."""
    threading.Thread(target=_publish_wakeups, name="wake-ups", daemon=True).start()


def _publish_wakeups() -> None:
    while queues := wait_for_wakeups():
        try:
            # Every worker must hear it, since only one of them holds the lease on a given number.
            app.control.broadcast("wake", arguments={"queues": queues})
        except Exception as error:
            logger.warning("Cannot wake the workers (%s), so they poll", type(error).__name__)
            time.sleep(2)
        time.sleep(SECONDS_BETWEEN_WAKEUPS)

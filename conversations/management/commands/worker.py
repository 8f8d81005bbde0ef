from typing import Any

from django.db import connection

from conversations.management import base
from summit_notify.worker import run_worker


class Command(base.Command):
    help = "Run a Celery worker, with the periodic jobs. Any number may run."
    database_patience = 10

    def handle(self, *args: Any, **options: Any) -> None:
        connection.close()
        self.stdout.write("Worker started")
        self.stdout.flush()
        run_worker()

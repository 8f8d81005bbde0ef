from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.db import connection

from conversations.management import base
from conversations.services.health import heartbeat
from summit_notify.worker import run_worker


class Command(base.Command):
    help = "Run a Celery worker, with the periodic jobs. Any number may run."
    database_patience = 10

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--check", action="store_true", help="only fail unless one runs on this machine")

    def handle(self, *args: Any, check: bool, **options: Any) -> None:
        if check:
            if not heartbeat.live_workers(on_this_machine=True):
                raise CommandError("No worker on this machine has reached the database lately.")
            return
        connection.close()
        self.stdout.write("Worker started")
        self.stdout.flush()
        run_worker()

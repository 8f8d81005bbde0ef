from argparse import ArgumentTypeError
from typing import Any

from django.core.management.base import CommandError, CommandParser
from django.db import connection

from conversations.management import base
from conversations.queues import Queue
from conversations.services.health import heartbeat


def queue_names(text: str) -> list[str]:
    if unknown := set(text.split(",")) - set(Queue):
        raise ArgumentTypeError(f"there is no queue {min(unknown)!r}. Choose from {','.join(Queue)}")
    return text.split(",")


class Command(base.Command):
    help = "Run a Celery worker, with the periodic jobs. Any number may run."
    database_patience = 10

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--check", action="store_true", help="only fail unless one runs on this machine")
        parser.add_argument("-Q", "--queues", type=queue_names, help="only these, separated by commas")
        parser.add_argument("-X", "--exclude-queues", type=queue_names, help="all but these")

    def handle(self, *args: Any, check: bool, queues: Any, exclude_queues: Any, **options: Any) -> None:
        if check:
            if not heartbeat.live_workers(on_this_machine=True):
                raise CommandError("No worker on this machine has reached the database lately.")
            return
        from summit_notify.worker import run_worker  # The check runs every minute, and needs none of this.

        connection.close()
        self.stdout.write("Worker started")
        self.stdout.flush()
        run_worker(queues=queues, exclude_queues=exclude_queues)

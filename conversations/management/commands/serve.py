import socket
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError, CommandParser
from django.db import connection

from conversations.management import base
from summit_notify.server import become_server


class Command(base.Command):
    help = "Migrate, then serve. Without REDIS_URL the worker runs in the same process."
    database_patience = 10

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--workers", type=int, default=1, help="web processes")

    def handle(self, *args: Any, host: str, port: int, workers: int, **options: Any) -> None:
        if workers < 1 or (workers > 1 and not settings.REDIS_URL):
            raise CommandError("--workers must be 1, or more with REDIS_URL set.")
        try:
            family, *_, address = socket.getaddrinfo("127.0.0.1" if host == "localhost" else host, port)[0]
            # Granian would share a port that is in use, and take half of the other server's requests.
            socket.create_server((str(address[0]), port), family=family).close()
        except (OSError, OverflowError) as error:
            raise CommandError(f"Cannot listen on {host}:{port}: {error}") from None
        connection.close()
        self.stdout.write(f"Serving on http://{host}:{port}")
        self.stdout.flush()
        become_server(str(address[0]), port, workers)

"""Reads PostgreSQL's times with psycopg's compiled code. Django's own reader, in Python, is far slower."""

from datetime import UTC
from typing import Any

from django.db.backends.signals import connection_created
from django.dispatch import receiver


@receiver(connection_created)
def use_compiled_loader(connection: Any, **_: Any) -> None:
    if connection.vendor != "postgresql":
        return
    import psycopg

    times = psycopg.adapters.types["timestamptz"].oid
    compiled: Any = psycopg.adapters.get_loader(times, psycopg.pq.Format.TEXT)

    class Loader(psycopg.adapt.Loader):
        timezone = UTC  # Django replaces a loader that does not say so. The session's zone is UTC.

        def __new__(cls, *args: Any) -> Any:
            return compiled(*args)

    connection.connection.adapters.register_loader(times, Loader)

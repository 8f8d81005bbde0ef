"""Every table as lines of JSON, the same from SQLite and from PostgreSQL.

Django's dumpdata cuts times to milliseconds and reads no single snapshot; loaddata saves row by row.
"""

import base64
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

import orjson
from django.apps import apps
from django.apps.registry import Apps
from django.contrib.sessions.models import Session
from django.core.management.color import no_style
from django.db import connection, connections

from conversations.models import CacheEntry

BATCH = 1000


def models_by_table(registry: Apps = apps) -> dict[str, Any]:
    """Leaves out sessions and throttling counts: a restore needs neither, and sessions could be stolen."""
    return {
        model._meta.db_table: model
        for model in registry.get_models(include_auto_created=True)
        if not model._meta.proxy
        and model._meta.db_table not in (Session._meta.db_table, CacheEntry._meta.db_table)
    }


def columns(model: Any) -> list[str]:
    return [field.column for field in model._meta.concrete_fields]


@contextmanager
def snapshot() -> Iterator[None]:
    """A read-only transaction. On SQLite, `atomic` would block every writer until it ended."""
    with connection.cursor() as cursor:
        is_sqlite = connection.vendor == "sqlite"
        cursor.execute("BEGIN DEFERRED" if is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
        try:
            if not is_sqlite:
                cursor.execute("SET LOCAL enable_seqscan = on")
            yield
        finally:
            cursor.execute("ROLLBACK")


def dump(model: Any) -> Iterator[bytes]:
    names = [field.attname for field in model._meta.concrete_fields]
    for rows in _batches(model._base_manager.order_by().values_list(*names).iterator(BATCH)):
        yield b"".join(orjson.dumps(row, default=_as_text, option=orjson.OPT_APPEND_NEWLINE) for row in rows)


def _as_text(value: Any) -> str:
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def empty_all() -> None:
    _execute(connection.ops.sql_flush(no_style(), connection.introspection.django_table_names()))


def load(model: Any, column_order: list[str], lines: Iterable[bytes]) -> None:
    """The caller's transaction defers the foreign keys, so tables come in any order."""
    by_column = {field.column: field for field in model._meta.concrete_fields}
    fields, database = [by_column[column] for column in column_order], connections["default"]
    names = ", ".join(map(database.ops.quote_name, column_order))
    insert = f'INSERT INTO "{model._meta.db_table}" ({names}) VALUES ({", ".join(["%s"] * len(fields))})'

    def values(line: bytes) -> list[Any]:
        pairs = zip(fields, orjson.loads(line), strict=True)
        return [
            None if v is None else field.get_db_prep_save(field.to_python(v), database) for field, v in pairs
        ]

    with connection.cursor() as cursor:
        for rows in _batches(map(values, lines)):
            cursor.executemany(insert, rows)
    _execute(connection.ops.sequence_reset_sql(no_style(), [model]))


def _execute(statements: Iterable[str]) -> None:
    with connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)


def _batches(items: Iterator[Any]) -> Iterator[list[Any]]:
    while batch := list(islice(items, BATCH)):
        yield batch

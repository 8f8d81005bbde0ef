"""Runs SQL that recurs, through Django's own wrappers, so that errors and query counts are as usual."""

from collections.abc import Sequence
from typing import Any

MAX_CURSORS = 100


def execute(connection: Any, sql: str, params: Sequence[Any], *, keep_plan: bool = True) -> Any:
    """Returns the cursor, which the caller reads at once and does not close."""
    # Django cannot log the text of a prepared statement.
    prepares = keep_plan and connection.vendor == "postgresql" and not connection.queries_logged
    cursor = _kept_cursor(connection, sql) if prepares else connection.cursor()
    cursor.execute(sql, params)
    return cursor


def _kept_cursor(connection: Any, sql: str) -> Any:
    """Unlike Django's cursors, these let PostgreSQL keep the plan, and psycopg its converters."""
    if connection.connection is None:
        connection.ensure_connection()
    raw = connection.connection
    kept: dict[str, Any] = vars(raw).setdefault("kept_cursors", {})
    if sql not in kept:
        import psycopg

        if len(kept) >= MAX_CURSORS:
            kept.clear()
        with connection.wrap_database_errors:
            kept[sql] = psycopg.Cursor(raw)
    return connection.make_cursor(kept[sql])

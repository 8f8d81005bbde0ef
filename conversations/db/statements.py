"""Runs frequent SQL as prepared statements. Django's wrappers still convert errors and count queries."""

from collections.abc import Sequence
from typing import Any

MAX_CURSORS = 100


def execute(connection: Any, sql: str, params: Sequence[Any], *, keep_plan: bool = True) -> Any:
    """Returns a cursor that will be reused. The caller must read it at once, and must not close it."""
    # Django cannot log the text of a prepared statement.
    prepares = keep_plan and connection.vendor == "postgresql" and not connection.queries_logged
    cursor = _cached_cursor(connection, sql) if prepares else connection.cursor()
    cursor.execute(sql, params)
    return cursor


def _cached_cursor(connection: Any, sql: str) -> Any:
    """Django's cursors send values inside the SQL. These bind them, so PostgreSQL can reuse the plan."""
    if connection.connection is None:
        connection.ensure_connection()
    raw = connection.connection
    cursors: dict[str, Any] = vars(raw).setdefault("cached_cursors", {})
    if sql not in cursors:
        import psycopg  # It is imported late, since SQLite installations never need it.

        if len(cursors) >= MAX_CURSORS:
            cursors.clear()
        with connection.wrap_database_errors:
            cursors[sql] = psycopg.Cursor(raw)
    return connection.make_cursor(cursors[sql])

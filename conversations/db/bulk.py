"""Inserts and updates many rows at a small cost for each.

Django's bulk_create and bulk_update build an expression for every value, which would take most of a
worker's time. Here PostgreSQL gets the rows as one JSON array, and SQLite one repeated statement.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import orjson
from django.db import connections, models

from conversations.db.prepared import cursor

Fields = tuple[Any, ...]


def insert_rows(rows: Sequence[models.Model]) -> None:
    """The rows are of one model. A key that the database generates is not read back."""
    _run(*_insert_statement(type(rows[0])), rows)
    for row in rows:
        row._state.adding, row._state.db = False, "default"


def update_rows(rows: Sequence[models.Model], names: frozenset[str]) -> None:
    _run(*_update_statement(type(rows[0]), names), rows)


def _run(sql: str, fields: Fields, rows: Sequence[models.Model]) -> None:
    connection = connections["default"]
    with cursor(connection) as statement:
        if connection.vendor == "postgresql":
            names = [field.attname for field in fields]
            records = [{name: values[name] for name in names} for values in map(vars, rows)]
            statement.execute(sql, [orjson.dumps(records, default=_as_text).decode()])
        else:
            prepared = [
                [f.get_db_prep_save(getattr(row, f.attname), connection) for f in fields] for row in rows
            ]
            statement.executemany(sql, prepared)


def _as_text(value: Any) -> str:
    return "\\x" + value.hex() if isinstance(value, bytes) else str(value)


def _records(fields: Fields) -> str:
    connection = connections["default"]
    columns = ", ".join(f'"{field.attname}" {field.cast_db_type(connection)}' for field in fields)
    return f"json_to_recordset(%s::json) AS given({columns})"


@cache
def _insert_statement(model: Any) -> tuple[str, Fields]:
    fields = tuple(field for field in model._meta.concrete_fields if field is not model._meta.auto_field)
    columns = ", ".join(f'"{field.column}"' for field in fields)
    if connections["default"].vendor == "postgresql":
        source = f"SELECT * FROM {_records(fields)}"
    else:
        source = f"VALUES ({', '.join(['%s'] * len(fields))})"
    return f'INSERT INTO "{model._meta.db_table}" ({columns}) {source}', fields


@cache
def _update_statement(model: Any, names: frozenset[str]) -> tuple[str, Fields]:
    changed = tuple({model._meta.get_field(name): None for name in sorted(names)})
    table, key = model._meta.db_table, model._meta.pk
    fields = (*changed, key)
    if connections["default"].vendor != "postgresql":
        assignments = ", ".join(f'"{field.column}" = %s' for field in changed)
        return f'UPDATE "{table}" SET {assignments} WHERE "{key.column}" = %s', fields
    assignments = ", ".join(f'"{field.column}" = given."{field.attname}"' for field in changed)
    # ANY(ARRAY[...]) leaves the planner only look-ups by key, however small it believes the table is.
    match = f'"{table}"."{key.column}" = ANY(ARRAY[given."{key.attname}"])'
    return f'UPDATE "{table}" SET {assignments} FROM {_records(fields)} WHERE {match}', fields

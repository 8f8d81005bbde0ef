"""Inserts and updates many rows at a small cost for each.

Django's bulk_create and bulk_update build an expression for every value, which would take most of a
worker's time. Here PostgreSQL gets the rows as JSON arrays in one statement, and SQLite repeats one.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache
from typing import Any

import orjson
from django.db import connections, models

from conversations.db.statements import execute

Fields = tuple[Any, ...]
Rows = Sequence[models.Model]
Write = tuple[str, Fields, Rows]


def write_rows(
    new: Iterable[Rows], changed: Mapping[tuple[type, frozenset[str]], Rows] | None = None
) -> None:
    """Each list of rows is of one model. A key that the database generates is not read back."""
    # One statement may not update a row twice, so a table's second update waits for the next.
    rounds: dict[int, list[Write]] = defaultdict(list)
    updates: Counter[type] = Counter()
    for (model, names), rows in (changed or {}).items():
        rounds[updates[model]].append((*_update_statement(model, names), rows))
        updates[model] += 1
    last = max(rounds, default=0)
    for rows in new:
        rounds[last].append((*_insert_statement(type(rows[0])), rows))
        for row in rows:
            row._state.adding, row._state.db = False, "default"
    connection = connections["default"]
    for writes in rounds.values():
        (_write_together if connection.vendor == "postgresql" else _write_each)(connection, writes)


def _write_together(connection: Any, writes: list[Write]) -> None:
    arrays = []
    for _, fields, rows in writes:
        names = [field.attname for field in fields]
        records = [{name: values[name] for name in names} for values in map(vars, rows)]
        arrays.append(orjson.dumps(records, default=_as_text).decode())
    execute(connection, _joined(*(sql for sql, _, _ in writes)), arrays)


def _write_each(connection: Any, writes: list[Write]) -> None:
    with connection.cursor() as cursor:
        for sql, fields, rows in writes:
            values = [
                [f.get_db_prep_save(getattr(row, f.attname), connection) for f in fields] for row in rows
            ]
            cursor.executemany(sql, values)


@lru_cache(maxsize=512)
def _joined(*statements: str) -> str:
    *first, last = statements
    clauses = ", ".join(f"write_{n} AS ({sql})" for n, sql in enumerate(first))
    return f"WITH {clauses} {last}" if first else last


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

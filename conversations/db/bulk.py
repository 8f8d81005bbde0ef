"""Inserts and updates many rows at a small cost for each.

Django's bulk_create and bulk_update build an expression for every value, which would take most of a
worker's time. Here PostgreSQL gets the rows as JSON arrays in one statement, and SQLite repeats one
statement for each row. Fields convert their values as usual, but `save()` and signals do not run.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cache, lru_cache
from itertools import chain
from typing import Any

import orjson
from django.db import connections, models

from conversations.db.fields import native_types
from conversations.db.statements import execute

Fields = tuple[Any, ...]
Rows = Sequence[models.Model]
Columns = list[tuple[str, Any, set[type]]]  # The attribute, its field, and the types that need no conversion
Write = tuple[str, Columns, Rows]


def write_rows(
    new: Collection[Rows], changed: Mapping[tuple[type, frozenset[str]], Rows] | None = None
) -> None:
    """Each list holds rows of one model. An auto-incrementing key is neither written nor read back."""
    # PostgreSQL cannot update a row twice in one statement, so each round has one update for each table.
    rounds: dict[int, list[Write]] = defaultdict(list)
    updates: Counter[type] = Counter()
    for (model, names), rows in (changed or {}).items():
        rounds[updates[model]].append((*_update_statement(model, names), rows))
        updates[model] += 1
    last = max(rounds, default=0)
    for rows in new:
        rounds[last].append((*_insert_statement(type(rows[0])), rows))
    connection = connections["default"]
    for writes in rounds.values():
        (_write_together if connection.vendor == "postgresql" else _write_each)(connection, writes)
    for row in chain.from_iterable(new):
        row._state.adding, row._state.db = False, "default"


def _write_together(connection: Any, writes: list[Write]) -> None:
    arrays = []
    for _, columns, rows in writes:
        records = [
            {
                name: value
                if type(value := values[name]) in native
                else _as_json(_converted(field, row, connection))
                for name, field, native in columns
            }
            for row, values in zip(rows, map(vars, rows), strict=True)
        ]
        arrays.append(orjson.dumps(records).decode())
    execute(connection, _joined(*(sql for sql, _, _ in writes)), arrays)


def _write_each(connection: Any, writes: list[Write]) -> None:
    with connection.cursor() as cursor:
        for sql, columns, rows in writes:
            cursor.executemany(
                sql, [[_converted(field, row, connection) for _, field, _ in columns] for row in rows]
            )


def _converted(field: Any, row: models.Model, connection: Any) -> Any:
    value = field.pre_save(row, row._state.adding)
    if hasattr(value, "resolve_expression"):
        raise TypeError(f"{field} holds an expression or a db_default, which only the plain ORM can write.")
    return field.get_db_prep_save(value, connection)


def _as_json(value: Any) -> Any:
    """Takes a value that Django has prepared for psycopg, which has wrappers for JSON and for bytes."""
    if value is None or isinstance(value, str | int | list):
        return value
    if hasattr(value, "dumps"):
        return orjson.Fragment(value.dumps(value.obj))
    return "\\x" + value.obj.hex() if hasattr(value, "obj") else str(value)


@lru_cache(maxsize=512)
def _joined(*statements: str) -> str:
    *first, last = statements
    clauses = ", ".join(f"write_{n} AS ({sql})" for n, sql in enumerate(first))
    return f"WITH {clauses} {last}" if first else last


def _columns(fields: Fields) -> Columns:
    return [(field.attname, field, native_types(field)) for field in fields]


def _records(fields: Fields) -> str:
    connection = connections["default"]
    columns = ", ".join(f'"{field.attname}" {field.cast_db_type(connection)}' for field in fields)
    return f"json_to_recordset(%s::json) AS given({columns})"


@cache
def _insert_statement(model: Any) -> tuple[str, Columns]:
    fields = tuple(field for field in model._meta.concrete_fields if field is not model._meta.auto_field)
    columns = ", ".join(f'"{field.column}"' for field in fields)
    if connections["default"].vendor == "postgresql":
        source = f"SELECT * FROM {_records(fields)}"
    else:
        source = f"VALUES ({', '.join(['%s'] * len(fields))})"
    return f'INSERT INTO "{model._meta.db_table}" ({columns}) {source}', _columns(fields)


@cache
def _update_statement(model: Any, names: frozenset[str]) -> tuple[str, Columns]:
    changed = tuple({model._meta.get_field(name): None for name in sorted(names)})
    table, key = model._meta.db_table, model._meta.pk
    fields = (*changed, key)
    if connections["default"].vendor != "postgresql":
        assignments = ", ".join(f'"{field.column}" = %s' for field in changed)
        return f'UPDATE "{table}" SET {assignments} WHERE "{key.column}" = %s', _columns(fields)
    assignments = ", ".join(f'"{field.column}" = given."{field.attname}"' for field in changed)
    # ANY(ARRAY[...]) rules out a hash join, so the planner uses the index even for a table it thinks small.
    match = f'"{table}"."{key.column}" = ANY(ARRAY[given."{key.attname}"])'
    return f'UPDATE "{table}" SET {assignments} FROM {_records(fields)} WHERE {match}', _columns(fields)

"""Querysets for the busy paths, compiled to SQL once.

Building and compiling a queryset costs several times as much as running it.

    by_phone = Prepared(lambda: Customer.objects.filter(phone=Slot("phone")))
    by_phone.objects(phone="+593990000001")
"""

from collections import namedtuple
from collections.abc import Callable
from functools import cached_property
from typing import Any, Generic, TypeVar

import orjson
from django.db import connections, models, transaction
from django.db.models.query import get_related_populators  # type: ignore[attr-defined]

M = TypeVar("M", bound=models.Model)


class Slot(models.Expression):
    """Stands for a value that is given when the query runs. The field says how to pass it."""

    def __init__(self, name: str, field: type[models.Field] = models.TextField) -> None:
        super().__init__(output_field=field())
        self.name = name
        self.many = False

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        return "%s", [self]

    def bind(self, value: Any, connection: Any) -> Any:
        if connection.vendor == "postgresql":
            return list(value) if self.many else value
        prepare = self.output_field.get_db_prep_value
        if self.many:
            return orjson.dumps([prepare(item, connection) for item in value]).decode()
        return prepare(value, connection)


@models.ForeignKey.register_lookup
@models.Field.register_lookup
class AnyOf(models.Lookup):
    """`field__any=Slot(...)`: like `__in`, with the same SQL for any number of values."""

    lookup_name = "any"
    prepare_rhs = False

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        column, params = self.process_lhs(compiler, connection)
        self.rhs.many = True
        if connection.vendor == "postgresql":
            kind = self.lhs.output_field.cast_db_type(connection)
            return f"{column} = ANY(%s::{kind.partition('(')[0]}[])", [*params, self.rhs]
        return f"{column} IN (SELECT value FROM json_each(%s))", [*params, self.rhs]


def cursor(connection: Any) -> Any:
    """A Django cursor whose statements the database keeps prepared."""
    if connection.vendor != "postgresql":
        return connection.cursor()
    import psycopg

    connection.ensure_connection()
    with connection.wrap_database_errors:
        raw = psycopg.Cursor(connection.connection)
    return connection.make_debug_cursor(raw) if connection.queries_logged else connection.make_cursor(raw)


class Prepared(Generic[M]):
    def __init__(self, build: Callable[[], models.QuerySet[M, Any]]) -> None:
        self._build = build

    @cached_property
    def _compiled(self) -> "_Compiled":
        return _Compiled(self._build())

    def tuples(self, limit: int | None = None, **values: Any) -> list[Any]:
        compiled, connection = self._compiled, connections["default"]
        if compiled.locks and not connection.in_atomic_block:
            raise transaction.TransactionManagementError("A locking query needs a transaction.")
        params = [p.bind(values[p.name], connection) if type(p) is Slot else p for p in compiled.params]
        sql = compiled.sql
        if limit is not None:
            sql += " LIMIT %s"
            params.append(limit)
        with cursor(connection) as rows:
            rows.execute(sql, params)
            found = rows.fetchall()
        if compiled.converters:
            return list(compiled.compiler.apply_converters(found, compiled.converters))
        return found

    def rows(self, limit: int | None = None, **values: Any) -> list[Any]:
        """For a `values_list` queryset: named tuples."""
        return list(map(self._compiled.row_type._make, self.tuples(limit, **values)))

    def column(self, limit: int | None = None, **values: Any) -> list[Any]:
        return [row[0] for row in self.tuples(limit, **values)]

    def objects(self, limit: int | None = None, **values: Any) -> list[M]:
        """Model instances, with what `select_related` names."""
        model, names, populators = self._compiled.shape
        found = []
        for row in self.tuples(limit, **values):
            instance = model.from_db("default", names, row[: len(names)])
            for populator in populators:
                populator.populate(row, instance)
            found.append(instance)
        return found


class _Compiled:
    def __init__(self, queryset: Any) -> None:
        self.names = queryset._fields
        self.locks = queryset.query.select_for_update
        self.compiler = queryset.query.get_compiler("default")
        self.sql, self.params = self.compiler.as_sql()
        selected = self.compiler.select[: self.compiler.col_count]
        self.converters = self.compiler.get_converters([column[0] for column in selected])

    @cached_property
    def row_type(self) -> Any:
        return namedtuple("Row", self.names)

    @cached_property
    def shape(self) -> tuple[Any, list[str], list[Any]]:
        info, selected = self.compiler.klass_info, self.compiler.select
        names = [selected[index][0].target.attname for index in info["select_fields"]]
        return info["model"], names, get_related_populators(info, selected, "default")

"""Querysets that are compiled to SQL once, since compiling one costs several times as much as running it.

Use them only on the measured hot paths: the MCP tools, webhooks, sending, feeding campaigns, idle polls and
the inbox list. Any value that is not a `Slot` is fixed at the first run, even `clock.now()`.

    by_phone = Prepared(lambda: Customer.objects.filter(phone=Slot("phone")))
    by_phone.objects(phone="+593990000001")
"""

import re
from collections import namedtuple
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, Generic, TypeVar

import orjson
from django.db import connections, models, transaction
from django.db.models.base import ModelState

from conversations.db.fields import native_types
from conversations.db.statements import execute

M = TypeVar("M", bound=models.Model)


class Slot(models.Expression):
    """A named query parameter. `field` is the class of the field that it is compared with."""

    def __init__(self, name: str, field: type[models.Field] = models.TextField) -> None:
        super().__init__(output_field=field())
        self.name = name
        self.many = False
        self._is_native = bool(native_types(self.output_field))

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        return "%s", [self]

    def bind(self, value: Any, connection: Any) -> Any:
        is_postgresql = connection.vendor == "postgresql"
        if is_postgresql and self._is_native:
            return list(value) if self.many else value
        prepare = self.output_field.get_db_prep_value
        if not self.many:
            return prepare(value, connection)
        items = [prepare(item, connection) for item in value]
        return items if is_postgresql else orjson.dumps(items).decode()


@models.ForeignKey.register_lookup
@models.Field.register_lookup
class AnyOf(models.Lookup):
    """`field__any=Slot(...)` is like `__in`, but its SQL is the same for any number of values."""

    lookup_name = "any"
    prepare_rhs = False

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        column, params = self.process_lhs(compiler, connection)
        self.rhs.many = True
        if connection.vendor == "postgresql":
            kind = self.lhs.output_field.cast_db_type(connection)
            return f"{column} = ANY(%s::{kind.partition('(')[0]}[])", [*params, self.rhs]
        return f"{column} IN (SELECT value FROM json_each(%s))", [*params, self.rhs]


class Prepared(Generic[M]):
    def __init__(self, build: Callable[[], models.QuerySet[M, Any]], *, keep_plan: bool = True) -> None:
        """Pass `keep_plan=False` when the best plan depends on the values. Each run is then planned anew."""
        self._build, self._keep_plan = build, keep_plan

    @cached_property
    def _compiled(self) -> "_Compiled":
        return _Compiled(self._build())

    def tuples(self, limit: int | None = None, *, skip: int = 0, **values: Any) -> list[Any]:
        """`skip` needs a limit."""
        compiled, connection = self._compiled, connections["default"]
        if compiled.locks and not connection.in_atomic_block:
            raise transaction.TransactionManagementError("A locking query needs a transaction.")
        if limit == 0 or not all(values[name] for name in compiled.required_sets):
            return []
        params = [slot.bind(values[slot.name], connection) for slot in compiled.slots]
        sql, params = (compiled.sql, params) if limit is None else (compiled.limited_sql, [*params, limit])
        if skip:
            sql, params = sql + " OFFSET %s", [*params, skip]
        found = execute(connection, sql, params, keep_plan=self._keep_plan).fetchall()
        if compiled.converters:
            return list(compiled.compiler.apply_converters(found, compiled.converters))
        return found

    def rows(self, limit: int | None = None, **values: Any) -> list[Any]:
        """Returns the rows of a `values_list` queryset as named tuples."""
        return list(map(self._compiled.row_type._make, self.tuples(limit, **values)))

    def column(self, limit: int | None = None, **values: Any) -> list[Any]:
        return [row[0] for row in self.tuples(limit, **values)]

    def objects(self, limit: int | None = None, **values: Any) -> list[M]:
        """Returns model instances with their `select_related` rows, but without annotations."""
        return list(map(self._compiled.loader.load, self.tuples(limit, **values)))


class _Loader:
    """Makes instances from rows as Model.from_db does, without its signals and descriptors."""

    def __init__(self, info: dict[str, Any], selected: list[Any]) -> None:
        self._model = info["model"]
        self._names = [selected[index][0].target.attname for index in info["select_fields"]]
        self._columns = slice(info["select_fields"][0], info["select_fields"][-1] + 1)
        self._related = [
            (related["local_setter"], _Loader(related, selected))
            for related in info.get("related_klass_infos", ())
        ]

    def load(self, row: Any) -> Any:
        instance, state = object.__new__(self._model), ModelState()
        state.adding, state.db = False, "default"
        instance.__dict__.update(zip(self._names, row[self._columns], strict=True), _state=state)
        for attach, loader in self._related:
            related = loader.load(row)
            attach(instance, None if related.pk is None else related)
        return instance


class _Compiled:
    def __init__(self, queryset: Any) -> None:
        self.names = queryset._fields
        self.locks = queryset.query.select_for_update
        self.compiler = queryset.query.get_compiler("default")
        sql, params = self.compiler.as_sql()
        self.sql = _with_constants(sql, params)
        self.slots = [param for param in params if type(param) is Slot]
        self.required_sets = [
            condition.rhs.name for condition in queryset.query.where.children if type(condition) is AnyOf
        ]
        self.limited_sql = self.sql + " LIMIT %s"
        selected = self.compiler.select[: self.compiler.col_count]
        self.converters = self.compiler.get_converters([column[0] for column in selected])

    @cached_property
    def row_type(self) -> Any:
        return namedtuple("Row", self.names)

    @cached_property
    def loader(self) -> _Loader:
        return _Loader(self.compiler.klass_info, self.compiler.select)


def _with_constants(sql: str, params: Iterable[Any]) -> str:
    """Writes constants into the SQL, since a reused plan needs them there to choose a partial index."""
    quote = connections["default"].schema_editor().quote_value
    texts = ("%s" if type(param) is Slot else quote(param).replace("%", "%%") for param in params)
    return re.sub("%[%s]", lambda mark: next(texts) if mark[0] == "%s" else "%%", sql)

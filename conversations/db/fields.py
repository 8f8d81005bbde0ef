"""Our model fields, and which values the fast database helpers may pass on unconverted."""

from datetime import datetime
from typing import Any
from uuid import UUID

import orjson
from django.db import models
from django.db.models.lookups import Contains


class JSONField(models.JSONField):
    """Django's JSONField on orjson, which is faster and also takes UUIDs and times."""

    def from_db_value(self, value: Any, expression: Any, connection: Any) -> Any:
        if isinstance(expression, models.expressions.Col) and isinstance(value, str):
            return orjson.loads(value)
        return super().from_db_value(value, expression, connection)

    def get_prep_value(self, value: Any) -> Any:
        return orjson.loads(orjson.dumps(value)) if isinstance(value, dict | list) else value


class DigitsField(models.TextField):
    """A string of digits, such as a phone, that can be searched for by any part."""


@DigitsField.register_lookup
class ContainsDigits(Contains):
    def as_postgresql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        """Digits make only a thousand trigrams, so a long term uses the index of six-digit runs."""
        by_trigrams, like_params = self.as_sql(compiler, connection)
        column, _ = compiler.compile(self.lhs)
        term, params = models.Lookup.process_rhs(self, compiler, connection)
        by_run = f"digit_runs({column}) @> ARRAY[right({term}, 6)] AND strpos({column}, {term}) > 0"
        sql = f"CASE WHEN length({term}) >= 6 THEN {by_run} ELSE {by_trigrams} END"
        return sql, [*params, *params, *params, *like_params]


# By exact class, since a subclass may convert its values.
_NATIVE_TYPES: dict[type, set[type]] = {
    models.TextField: {str},
    models.CharField: {str},
    DigitsField: {str},
    models.BooleanField: {bool},
    models.SmallIntegerField: {int},
    models.PositiveSmallIntegerField: {int},
    models.IntegerField: {int},
    models.PositiveIntegerField: {int},
    models.BigIntegerField: {int},
    models.BigAutoField: {int},
    models.UUIDField: {UUID},
    models.DateTimeField: {datetime},
    JSONField: {dict, list},
}


def native_types(field: Any) -> set[type]:
    """The types of value that this field is known to pass to PostgreSQL unchanged."""
    while field.is_relation:
        field = field.target_field
    is_automatic = getattr(field, "auto_now", False) or getattr(field, "auto_now_add", False)
    types = _NATIVE_TYPES.get(type(field))
    return {*types, type(None)} if types and not is_automatic else set()

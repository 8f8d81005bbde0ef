from typing import Any

import orjson
from django.db import models
from django.db.models.lookups import Contains


class JSONField(models.JSONField):
    """Django's JSONField on orjson, which also takes UUIDs and times."""

    def from_db_value(self, value: Any, expression: Any, connection: Any) -> Any:
        if isinstance(expression, models.expressions.Col) and isinstance(value, str):
            return orjson.loads(value)
        return super().from_db_value(value, expression, connection)

    def get_prep_value(self, value: Any) -> Any:
        return orjson.loads(orjson.dumps(value)) if isinstance(value, dict | list) else value


class DigitsField(models.TextField):
    """Numbers that people search for by any part."""


@DigitsField.register_lookup
class ContainsDigits(Contains):
    def as_postgresql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        """Digits make only a thousand trigrams, each in ever more rows. Runs of six have an index too."""
        by_trigrams, like_params = self.as_sql(compiler, connection)
        column, _ = compiler.compile(self.lhs)
        term, params = models.Lookup.process_rhs(self, compiler, connection)
        by_run = f"digit_runs({column}) @> ARRAY[right({term}, 6)] AND strpos({column}, {term}) > 0"
        sql = f"CASE WHEN length({term}) >= 6 THEN {by_run} ELSE {by_trigrams} END"
        return sql, [*params, *params, *params, *like_params]

from typing import Any

import orjson
from django.db import models


class JSONField(models.JSONField):
    """Django's JSONField on orjson, which also takes UUIDs and times."""

    def from_db_value(self, value: Any, expression: Any, connection: Any) -> Any:
        if isinstance(expression, models.expressions.Col) and isinstance(value, str):
            return orjson.loads(value)
        return super().from_db_value(value, expression, connection)

    def get_prep_value(self, value: Any) -> Any:
        return orjson.loads(orjson.dumps(value)) if isinstance(value, dict | list) else value

from typing import Any

from django.db import models

from conversations import clock


class PublicModel(models.Model):
    """A row whose id is shown to programs."""

    id = models.UUIDField(primary_key=True, default=clock.new_id, editable=False)

    class Meta:
        abstract = True


# For a tenant or number that a busy table repeats from its conversation. A database constraint
# would make every writer lock the same parent row.
COPIED_KEY: dict[str, Any] = {"db_constraint": False, "db_index": False, "related_name": "+"}

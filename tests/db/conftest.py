import pytest
from django.db import connection

from tests.support.specimens import Box, Specimen


@pytest.fixture
def specimen_tables(db):
    """The test's transaction drops them again."""
    editor = connection.schema_editor()  # Not entered, which SQLite refuses inside a transaction.
    editor.deferred_sql = []
    with connection.cursor() as cursor:
        for model in (Box, Specimen):
            cursor.execute(*editor.table_sql(model))

"""Indexes for search. SQLite, which serves small installations, scans instead."""

from django.db import migrations

INDEXES = {
    "customer_phone_search": "conversations_customer USING gin (phone_search gin_trgm_ops)",
    "customer_phone_runs": "conversations_customer USING gin (digit_runs(phone_search))",
    "customer_name_search": "conversations_customer USING gin (name_search gin_trgm_ops)",
    "message_search": "conversations_message USING gin (search_text gin_trgm_ops)",
}
# Every six digits in a row, for DigitsField
DIGIT_RUNS = """
CREATE FUNCTION digit_runs(digits text) RETURNS text[] LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN ARRAY(
    SELECT substr(digits, start, 6) FROM generate_series(1, length(digits) - 5) start
    WHERE strpos(substr(digits, start, 6), ' ') = 0
)
"""


def create(apps, schema_editor):
    if schema_editor.connection.vendor == "postgresql":
        schema_editor.execute("CREATE EXTENSION IF NOT EXISTS pg_trgm")
        schema_editor.execute(DIGIT_RUNS)
        for name, definition in INDEXES.items():
            schema_editor.execute(f"CREATE INDEX {name} ON {definition}")


def drop(apps, schema_editor):
    if schema_editor.connection.vendor == "postgresql":
        schema_editor.execute(f"DROP INDEX {', '.join(INDEXES)}")
        schema_editor.execute("DROP FUNCTION digit_runs")


class Migration(migrations.Migration):
    dependencies = [("conversations", "0001_initial")]
    operations = [migrations.RunPython(create, drop)]

"""Trigram indexes for search. SQLite, which serves small installations, scans instead."""

from django.db import migrations

INDEXES = {
    "customer_phone_search": "conversations_customer USING gin (phone_search gin_trgm_ops)",
    "customer_name_search": "conversations_customer USING gin (name_search gin_trgm_ops)",
    "message_search": "conversations_message USING gin (search_text gin_trgm_ops)",
}


def create(apps, schema_editor):
    if schema_editor.connection.vendor == "postgresql":
        schema_editor.execute("CREATE EXTENSION IF NOT EXISTS pg_trgm")
        for name, definition in INDEXES.items():
            schema_editor.execute(f"CREATE INDEX {name} ON {definition}")


def drop(apps, schema_editor):
    for name in INDEXES:
        schema_editor.execute(f"DROP INDEX IF EXISTS {name}")


class Migration(migrations.Migration):
    dependencies = [("conversations", "0001_initial")]
    operations = [migrations.RunPython(create, drop)]

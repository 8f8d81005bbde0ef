"""The version of a database's schema, and moving an empty database back to an earlier one."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.apps.registry import Apps
from django.contrib.contenttypes.models import ContentType
from django.core.management import call_command
from django.core.management.commands import migrate
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.transaction import atomic

Version = dict[str, str]  # The latest migration of each app


def current() -> Version:
    return dict(MigrationLoader(None).graph.leaf_nodes())


def is_known(version: Version) -> bool:
    return version.items() <= MigrationLoader(None).disk_migrations.keys()


def is_database_newer() -> bool:
    loader = MigrationLoader(connection)
    return not loader.applied_migrations.keys() <= loader.disk_migrations.keys()


def models_at(version: Version) -> Apps:
    return MigrationLoader(None).project_state(list(version.items())).apps


@contextmanager
def schema_transaction() -> Iterator[None]:
    """A transaction in which migrations can run. Foreign keys wait for `migrate_forward` to check them."""
    try:
        # SQLite alters a table only with foreign keys off, which cannot be set inside a transaction.
        with connection.constraint_checks_disabled(), atomic():
            if connection.vendor == "postgresql":
                with connection.cursor() as cursor:
                    # These settings suit short requests, not work on whole tables.
                    cursor.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
                    cursor.execute("SET LOCAL enable_seqscan = on")
            yield
    finally:
        ContentType.objects.clear_cache()


def migrate_back(version: Version) -> None:
    """The tables must be empty, since a reversed migration need not keep data."""
    executor = MigrationExecutor(connection)
    executor.migrate([(app, version.get(app)) for app in executor.loader.migrated_apps])


def migrate_forward() -> None:
    connection.check_constraints()
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("ANALYZE")  # Without statistics, a data migration's joins can be quadratic.
    call_command(_MigrateInTransaction(), interactive=False, verbosity=0, skip_checks=True)


class _MigrateInTransaction(migrate.Command):
    def migration_progress_callback(self, action: str, migration: Any = None, fake: bool = False) -> None:
        """PostgreSQL alters no table whose deferred checks are pending. A commit would have run them."""
        if action == "apply_success" and connection.vendor == "postgresql":
            connection.check_constraints()

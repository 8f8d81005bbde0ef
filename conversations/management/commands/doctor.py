from collections.abc import Iterator
from contextlib import closing
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.db import Error, connection, connections

from conversations.models import WhatsAppAccount
from conversations.services.health.checks import Finding, check_installation, check_number
from summit_notify import schema


class Command(BaseCommand):
    help = "Check the database, Redis, the workers and each number, and say what to fix. Changes nothing."
    requires_system_checks: list[str] = []

    def handle(self, *args: Any, **options: Any) -> None:
        problems = 0
        for title, findings in _sections():
            self.stdout.write(title)
            for finding in findings:
                self.stdout.write(f"  {finding.level:<8} {finding.subject}: {finding.text}")
                if finding.fix:
                    self.stdout.write(f"{'':11}Fix: {finding.fix}")
                problems += finding.level == "problem"
        if problems:
            raise CommandError(f"{problems} to fix.")
        self.stdout.write("No problem found.")


def _sections() -> Iterator[tuple[str, list[Finding]]]:
    database = _database()
    if database.level != "ok":
        yield "Installation", [database]
        return
    yield "Installation", [database, *check_installation()]
    accounts = WhatsAppAccount.objects.select_related("tenant", "app").order_by("tenant__slug", "created_at")
    for account in accounts:
        yield f"{account} (tenant {account.tenant.slug})", check_number(account)
    if not accounts:
        yield "Numbers", [Finding("Number", "warning", "None is connected.", "Run `summit-notify connect`.")]


def _database() -> Finding:
    try:
        if connection.vendor == "postgresql" and _sessions_are_shared():
            cause = "A pooler in transaction mode is in front of it, and that breaks prepared statements."
            fix = "Set `pool_mode = session` in PgBouncer, or point DATABASE_URL at PostgreSQL itself."
            return Finding("Database", "problem", cause, fix)
        if not schema.is_current():
            return Finding(
                "Database", "problem", "Its tables are not up to date.", "Run `summit-notify serve`."
            )
    except Error as error:
        cause = str(error).partition("\n")[0]
        return Finding("Database", "problem", cause, "Start it, or correct DATABASE_URL or DATA_DIR.")
    return Finding("Database", "ok", f"{connection.display_name} answers.")


def _sessions_are_shared() -> bool:
    """Only behind such a pooler can two connections reach one server process, or one reach several."""
    with closing(connections.create_connection("default")) as other:
        ours, theirs, *ours_later = map(_server_process, (connection, other, connection, connection))
    return ours == theirs or set(ours_later) != {ours}


def _server_process(database: Any) -> int:
    with database.cursor() as cursor:
        cursor.execute("SELECT pg_backend_pid()")
        return cursor.fetchone()[0]

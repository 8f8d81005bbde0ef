import os
import sys
from getpass import getpass
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from conversations.models import Tenant
from conversations.services.common.refusals import Refusal
from summit_notify import schema


class Command(BaseCommand):
    """Brings the database up to date first, and reports a refusal as one line."""

    requires_system_checks: list[str] = []  # They import every view, which doubles the start-up time.
    database_patience = 0  # Seconds to wait for a database that is still starting

    def execute(self, *args: Any, **options: Any) -> str | None:
        schema.wait_for_database(self.database_patience)
        schema.migrate()
        try:
            return super().execute(*args, **options)
        except Refusal as refusal:
            raise CommandError(refusal.message) from None


def get_tenant(slug: str) -> Tenant:
    tenant = Tenant.objects.filter(slug=slug).first()
    if tenant is None:
        raise CommandError(f"There is no tenant {slug!r}. `connect` creates one.")
    return tenant


def read_secret(variable: str, prompt: str) -> str:
    """Never an argument, which other users of the machine could read."""
    if value := os.environ.get(variable, "").strip():
        return value
    if not sys.stdin.isatty():
        raise CommandError(f"Set {variable}, or run this in a terminal to be asked for it.")
    return getpass(f"{prompt}: ").strip()

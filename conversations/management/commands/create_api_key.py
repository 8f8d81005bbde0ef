from typing import Any

from django.core.management.base import CommandParser

from conversations.management import base
from conversations.models.api_keys import SCOPES, TOOL_SCOPES
from conversations.services.auth.api_keys import issue_key
from conversations.services.common import audit


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


class Command(base.Command):
    help = "Issue an API key. It is printed once, as the last line."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--tenant", required=True, metavar="SLUG")
        parser.add_argument("--name", default="API key")
        parser.add_argument("--scopes", type=names, default=SCOPES, help=f"default: {','.join(SCOPES)}")
        parser.add_argument("--tools", type=names, default=tuple(TOOL_SCOPES), help="default: all four")

    def handle(self, *args: Any, **options: Any) -> None:
        tenant = base.get_tenant(options["tenant"])
        key, secret = issue_key(
            tenant, name=options["name"], scopes=options["scopes"], tools=options["tools"]
        )
        audit.record(audit.Action.ADDED, tenant_id=tenant.id, by=None, target=key)
        self.stdout.write(f"Issued {key}. Keep it now: it cannot be shown again.\n{secret}")

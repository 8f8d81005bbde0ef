from typing import Any

from django.core.management.base import CommandParser

from conversations.management import base
from conversations.models import Membership
from conversations.services import audit
from conversations.services.users import add_member, find_user


class Command(base.Command):
    help = "Add a user to a tenant. The password comes from NEW_USER_PASSWORD, else a prompt."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--tenant", required=True, metavar="SLUG")
        parser.add_argument("--email", required=True)
        parser.add_argument("--role", required=True, choices=Membership.Role.values)
        parser.add_argument("--name", default="")
        parser.add_argument("--no-password", action="store_true", help="for OpenID Connect")

    def handle(self, *args: Any, email: str, role: str, name: str, **options: Any) -> None:
        tenant = base.get_tenant(options["tenant"])
        known = find_user(email)
        password = (
            None if known or options["no_password"] else base.read_secret("NEW_USER_PASSWORD", "Password")
        )
        member = add_member(tenant, email=email, role=role, password=password, name=name)
        audit.record(audit.Action.ADDED, tenant_id=tenant.id, by=None, target=member, detail=role)
        self.stdout.write(f"{member} is now {role} in {tenant.slug}.")
        if known:
            self.stdout.write(
                "The account already existed and keeps its password; `changepassword` sets another."
            )

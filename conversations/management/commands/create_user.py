from typing import Any

from django.core.management.base import CommandParser
from django.db import transaction

from conversations.management import base
from conversations.models import Membership
from conversations.services.auth import linked_identities
from conversations.services.auth.users import add_member, find_user
from conversations.services.common import audit


class Command(base.Command):
    help = "Add a user to a tenant. The password comes from NEW_USER_PASSWORD, else a prompt."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--tenant", required=True, metavar="SLUG")
        parser.add_argument("--email", required=True)
        parser.add_argument("--role", required=True, choices=Membership.Role.values)
        parser.add_argument("--name", default="")
        parser.add_argument("--no-password", action="store_true", help="for OpenID Connect")
        parser.add_argument("--oidc-subject", metavar="SUB", help="link this identity, and set no password")

    def handle(self, *args: Any, email: str, role: str, name: str, **options: Any) -> None:
        tenant = base.get_tenant(options["tenant"])
        known = find_user(email)
        subject = options["oidc_subject"]
        needs_password = not (known or subject or options["no_password"])
        password = base.read_secret("NEW_USER_PASSWORD", "Password") if needs_password else None
        with transaction.atomic():
            member = add_member(tenant, email=email, role=role, password=password, name=name)
            if subject:
                linked_identities.link(member.user, subject)
            audit.record(audit.Action.ADDED, tenant_id=tenant.id, by=None, target=member, detail=role)
        self.stdout.write(f"{member} is now {role} in {tenant.slug}.")
        if known:
            self.stdout.write(
                "The account already existed and keeps its password; `changepassword` sets another."
            )

from typing import Any
from uuid import UUID

from django.core.management.base import CommandError, CommandParser

from conversations.management import base
from conversations.services import personal_data
from conversations.services.personal_data import Person


class CustomerCommand(base.Command):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--tenant", required=True, metavar="SLUG")
        who = parser.add_mutually_exclusive_group(required=True)
        who.add_argument("--phone")
        who.add_argument("--conversation", metavar="UUID", type=UUID, help="for a customer with no phone")

    def find_person(self, options: dict[str, Any]) -> Person:
        tenant = base.get_tenant(options["tenant"])
        if options["conversation"]:
            return personal_data.by_conversation(tenant.id, options["conversation"])
        person = personal_data.by_phone(tenant, options["phone"])
        if not person.is_known():
            raise CommandError(f"{tenant.slug} holds nothing on that phone.")
        return person

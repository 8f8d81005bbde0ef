from typing import Any
from uuid import UUID

from django.core.management.base import CommandError, CommandParser

from conversations.management import base
from conversations.services.privacy import person_search
from conversations.services.privacy.personal_data import Person
from conversations.services.privacy.personal_webhooks import webhooks_about


class CustomerCommand(base.Command):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--tenant", required=True, metavar="SLUG")
        who = parser.add_mutually_exclusive_group(required=True)
        who.add_argument("--phone")
        who.add_argument("--conversation", metavar="UUID", type=UUID, help="for a customer with no phone")

    def find_person(self, options: dict[str, Any]) -> Person:
        tenant = base.get_tenant(options["tenant"])
        if options["conversation"]:
            return person_search.by_conversation(tenant.id, options["conversation"])
        person = person_search.by_phone(tenant, options["phone"])
        if person.is_known() or any(webhooks_about(person)):
            return person
        if earlier := person_search.earlier_owner(tenant.id, person.searched_phone_key or ""):
            raise CommandError(f"A customer gave that phone up. To reach them, use --conversation {earlier}.")
        raise CommandError(f"{tenant.slug} holds nothing on that phone.")

from typing import Any

from django.core.management.base import CommandError, CommandParser

from conversations.management import base
from conversations.services.auth import second_factor
from conversations.services.auth.users import find_user


class Command(base.Command):
    help = "Remove the second factor of someone who lost both the app and the recovery codes."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--email", required=True)

    def handle(self, *args: Any, email: str, **options: Any) -> None:
        user = find_user(email)
        if user is None or not second_factor.remove(user, by=None):
            raise CommandError(f"No user {email} has a second factor.")
        self.stdout.write(f"{user.email} now signs in with no second factor.")

from typing import Any

from allauth.mfa.models import Authenticator
from django.core.management.base import CommandError, CommandParser

from conversations.management import base
from conversations.services import audit
from conversations.services.users import find_user


class Command(base.Command):
    help = "Remove the second factor of someone who lost both the app and the recovery codes."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--email", required=True)

    def handle(self, *args: Any, email: str, **options: Any) -> None:
        user = find_user(email)
        if user is None or not Authenticator.objects.filter(user=user).delete()[0]:
            raise CommandError(f"No user {email} has a second factor.")
        audit.record_for_account(audit.Action.CHANGED, user, by=None, detail="second factor removed")
        self.stdout.write(f"{user.email} now signs in with no second factor.")

from typing import Any

from django.core.management.base import CommandError, CommandParser

from conversations.management.customers import CustomerCommand
from conversations.services.media.deletion import delete_discarded
from conversations.services.privacy.erasure import erase


class Command(CustomerCommand):
    help = "Erase all that a tenant holds on one customer. It cannot be undone."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--forget-opt-out", action="store_true", help="campaigns may then reach them again"
        )
        parser.add_argument("--yes", action="store_true", help="without it, only says what would go")

    def handle(self, *args: Any, yes: bool, forget_opt_out: bool, **options: Any) -> None:
        person = self.find_person(options)
        held = f"conversations: {len(person.conversations)}, messages: {person.messages().count()}"
        if not yes:
            raise CommandError(f"Nothing was erased ({held}). Add --yes to erase them for good.")
        erase(person, by=None, forget_opt_out=forget_opt_out)
        self.stdout.write(f"Erased ({held}).")
        if person.consents().exists():
            self.stdout.write("Their opt-out is kept, with their phone. --forget-opt-out erases that too.")
        try:
            while delete_discarded():
                pass
        except OSError as error:
            raise CommandError(
                f"Their files are not deleted yet; workers will keep trying. {error}"
            ) from None

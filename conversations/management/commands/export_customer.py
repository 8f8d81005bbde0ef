from typing import Any

from django.core.management.base import CommandParser

from conversations.management.customers import CustomerCommand
from conversations.management.private_file import private_file
from conversations.services.privacy.export import write_export


class Command(CustomerCommand):
    help = "Write all that a tenant holds on one customer to a zip file."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("file", help="a new file, or - for standard output")

    def handle(self, *args: Any, file: str, **options: Any) -> None:
        person = self.find_person(options)
        with private_file(file) as target:
            write_export(person, target, by=None)
        self.stderr.write("Exported. It includes staff's private notes.", style_func=str)

from typing import Any

from django.core.management.base import CommandParser

from conversations.maintenance.backups import write_backup
from conversations.management import base
from conversations.management.private_file import private_file


class Command(base.Command):
    help = "Write the database and the media to one zip file. The product may be running."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", help="a new file, or - for standard output")
        parser.add_argument("--no-media", action="store_true", help="for media that is backed up elsewhere")

    def handle(self, *args: Any, file: str, no_media: bool, **options: Any) -> None:
        with private_file(file) as target:
            missing = write_backup(target, with_media=not no_media)
        for name in missing:
            self.stderr.write(f"Left out, as the storage does not have it: {name}")
        self.stderr.write(
            "Backed up. ENCRYPTION_KEYS is not in the file: keep it somewhere else.", style_func=str
        )

import shutil
import sys
import zlib
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any
from zipfile import BadZipFile

from django.core.management.base import CommandError, CommandParser
from django.db import IntegrityError

from conversations.maintenance.backups import restore_backup
from conversations.maintenance.key_rotation import all_readable
from conversations.management import base


class Command(base.Command):
    help = "Restore a backup into an empty installation, on either database."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", help="what `backup` wrote, or - for standard input")
        parser.add_argument(
            "--resume-sending",
            action="store_true",
            help="send what was waiting; only if the old installation has not run since the backup",
        )

    def handle(self, *args: Any, file: str, resume_sending: bool, **options: Any) -> None:
        try:
            with _seekable(file) as source:
                doubts = restore_backup(source, resume_sending=resume_sending)
        except (OSError, BadZipFile, zlib.error, IntegrityError) as error:
            raise CommandError(f"Cannot restore {file}: {error}") from None
        self.stdout.write("Restored.")
        if any(doubts):
            self.stdout.write(
                "These may have gone out after the backup was made, so a person must decide.\n"
                f"  Messages marked unknown: {doubts.messages}\n  Campaigns paused: {doubts.campaigns}"
            )
        if not all_readable():
            self.stderr.write("Before you start, add the old installation's key to ENCRYPTION_KEYS.")


def _seekable(name: str) -> IO[bytes]:
    if name != "-":
        return Path(name).open("rb")
    copy = TemporaryFile()  # noqa: SIM115 - the caller closes it
    shutil.copyfileobj(sys.stdin.buffer, copy)
    return copy

from typing import Any

from django.core.management.base import CommandError

from conversations.encryption import UnreadableSecret
from conversations.maintenance.key_rotation import reencrypt_all
from conversations.management import base


class Command(base.Command):
    help = "Encrypt every stored secret with the first of ENCRYPTION_KEYS, so that the others can go."

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            count = reencrypt_all()
        except UnreadableSecret as error:
            raise CommandError(f"{error} Nothing was changed.") from None
        self.stdout.write(f"{count} secrets now use the first key. Only older backups need the others.")

from typing import Any

from conversations.maintenance.pruning import prune
from conversations.management import base
from conversations.services.media.deletion import delete_discarded


class Command(base.Command):
    help = "Delete what has expired now. Workers do the same every ten minutes."

    def handle(self, *args: Any, **options: Any) -> None:
        while prune():
            pass
        try:
            while delete_discarded():
                pass
        except OSError as error:
            self.stderr.write(f"Workers will delete the discarded files later: {error}")
        self.stdout.write("Pruned.")

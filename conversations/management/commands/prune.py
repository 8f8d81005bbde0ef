from typing import Any

from conversations.maintenance.pruning import prune
from conversations.management import base


class Command(base.Command):
    help = "Delete what has expired now. Workers do the same every ten minutes."

    def handle(self, *args: Any, **options: Any) -> None:
        while prune():
            pass
        self.stdout.write("Pruned.")

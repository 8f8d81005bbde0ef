from typing import Any

from conversations.management import base
from conversations.upkeep.pruning import prune


class Command(base.Command):
    help = "Delete what has expired now. Workers do the same every ten minutes."

    def handle(self, *args: Any, **options: Any) -> None:
        while prune():
            pass
        self.stdout.write("Pruned.")

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from os import fsync
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from django.core.management.base import CommandError


@contextmanager
def private_file(name: str) -> Iterator[IO[bytes]]:
    """A new file, for its owner only, that appears once it is whole. "-" is standard output."""
    path = Path(name)
    try:
        if name == "-":
            yield sys.stdout.buffer
            return
        if path.exists():
            raise CommandError(f"{name} exists. Choose another name.")
        with TemporaryDirectory(dir=path.parent) as folder, Path(folder, "draft").open("wb") as file:
            draft = Path(file.name)
            draft.chmod(0o600)
            yield file
            file.flush()
            fsync(file.fileno())
            draft.rename(path)
    except OSError as error:
        raise CommandError(f"Cannot write {name}: {error.strerror or error}") from None

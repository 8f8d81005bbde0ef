"""The files that the embedded mode creates in DATA_DIR. Only their owner can read them."""

import json
import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from cryptography.fernet import Fernet
from django.core.exceptions import ImproperlyConfigured


def generated_secrets(data_dir: Path) -> dict[str, str]:
    """Returns SECRET_KEY and ENCRYPTION_KEYS, which it creates on first use."""
    path = data_dir / "secrets.json"
    try:
        if not path.exists():
            data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            _create_secrets(path)
        return json.loads(path.read_text())
    except (OSError, ValueError) as error:
        raise ImproperlyConfigured(f"DATA_DIR must be a folder that this user can write: {error}") from None


def private_file(path: Path) -> Path:
    """SQLite would create a file that every local user can read. Its journals copy this file's mode."""
    with suppress(OSError):  # Either it exists, or opening the database will say what is wrong.
        path.touch(mode=0o600, exist_ok=False)
    return path


def _create_secrets(path: Path) -> None:
    fresh = {"SECRET_KEY": secrets.token_urlsafe(50), "ENCRYPTION_KEYS": Fernet.generate_key().decode()}
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:  # Its mode is 0600.
        json.dump(fresh, draft)
        draft.flush()
        os.fsync(draft.fileno())
        with suppress(FileExistsError):  # When two processes start together, both use the first one's file.
            os.link(draft.name, path)

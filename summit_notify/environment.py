"""Reads and checks environment variables. A bad one stops start-up with its name."""

import json
import os
import re
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
from cryptography.fernet import Fernet
from django.core.exceptions import ImproperlyConfigured

env = environ.Env()


def text(name: str, default: str = "") -> str:
    # Not env.str, which takes a secret that starts with "$" for the name of another variable.
    return os.environ.get(name, "").strip() or default


def positive_number(name: str, default: float) -> float:
    try:
        value = float(text(name, str(default)))
    except ValueError:
        value = 0
    if not 0 < value < 1e12:
        raise ImproperlyConfigured(f"{name} must be a number above 0.")
    return value


def count(name: str, default: int) -> int:
    value = text(name, str(default))
    if not re.fullmatch(r"[0-9]{1,9}", value):
        raise ImproperlyConfigured(f"{name} must be a whole number, 0 or more.")
    return int(value)


def flag(name: str) -> bool:
    value = text(name, "false").lower()
    if value not in ("true", "1", "yes", "on", "false", "0", "no", "off"):
        raise ImproperlyConfigured(f"{name} must be true or false.")
    return value in ("true", "1", "yes", "on")


def requires(name: str, *others: str) -> None:
    """Half of a feature's settings would else leave it silently off."""
    if text(name) and (missing := [other for other in others if not text(other)]):
        raise ImproperlyConfigured(f"{missing[0]} is required when {name} is set.")


def url(name: str, schemes: tuple[str, ...], default: str = "") -> str:
    value = text(name, default)
    if not value:
        return ""
    try:
        parts = urlsplit(value)
        valid = parts.scheme in schemes and bool(parts.hostname) and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise ImproperlyConfigured(f"{name} must be a URL such as {schemes[0]}://host.")
    return value.rstrip("/")


def origin(name: str) -> str:
    value = url(name, ("https", "http"))
    parts = urlsplit(value)
    if parts.path or parts.query or parts.fragment or parts.username:
        raise ImproperlyConfigured(f"{name} must be a URL with no path, such as https://notify.example.com.")
    return parts.geturl()


def postgresql(name: str) -> dict[str, Any]:
    value = text(name)
    try:
        known = urlsplit(value).scheme in ("postgres", "postgresql")
        config = env.db_url_config(value) if known else {}
    except ValueError:
        config = {}
    if not config.get("NAME"):
        raise ImproperlyConfigured(f"{name} must be a URL such as postgresql://user:password@host/database.")
    return config


def mail_server(name: str) -> dict[str, Any]:
    """Django's EMAIL_* settings. With no URL, emails are dropped."""
    value = url(name, ("smtp+tls", "smtp+ssl", "smtp"))
    return env.email_url_config(value or "dummymail://")


def secret(name: str, generated: dict[str, str]) -> str:
    value = text(name, generated.get(name, ""))
    if not value:
        raise ImproperlyConfigured(f"{name} is required when DATABASE_URL is set.")
    return value


def fernet_keys(name: str, generated: dict[str, str]) -> list[str]:
    keys = [key.strip() for key in secret(name, generated).split(",")]
    try:
        for key in keys:
            Fernet(key)
    except ValueError:
        raise ImproperlyConfigured(
            f"{name} must be comma-separated Fernet keys. Make one with: "
            "openssl rand -base64 32 | tr '+/' '-_'"
        ) from None
    return keys


def generated_secrets(data_dir: Path) -> dict[str, str]:
    """The embedded mode's secrets, made on first use."""
    path = data_dir / "secrets.json"
    try:
        if not path.exists():
            data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            _create_secrets(path)
        return json.loads(path.read_text())
    except (OSError, ValueError) as error:
        raise ImproperlyConfigured(f"DATA_DIR must be a folder that this user can write: {error}") from None


def private_file(path: Path) -> Path:
    """SQLite would let every local user read the file that it creates. Its journals copy this mode."""
    with suppress(OSError):  # It exists, or opening the database will say what is wrong.
        path.touch(mode=0o600, exist_ok=False)
    return path


def _create_secrets(path: Path) -> None:
    fresh = {"SECRET_KEY": secrets.token_urlsafe(50), "ENCRYPTION_KEYS": Fernet.generate_key().decode()}
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:  # mode 0600
        json.dump(fresh, draft)
        draft.flush()
        os.fsync(draft.fileno())
        try:
            os.link(draft.name, path)  # Of two first starts, one wins and both read its file.
        except FileExistsError:
            return

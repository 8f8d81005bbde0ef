"""Reads environment variables through django-environ. A bad one stops start-up with its name."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import environ
from cryptography.fernet import Fernet
from django.core.exceptions import ImproperlyConfigured

Cast = Callable[[str], Any]


class Env(environ.Env):
    """Treats a blank variable as unset, and never quotes a value in an error, since it may be a secret."""

    def __init__(self) -> None:
        super().__init__()
        # django-environ would take a secret that starts with "$" for the name of another variable.
        self.escape_proxy = True
        self.ENVIRON = {k: v.strip().replace("$", r"\$") for k, v in os.environ.items() if v.strip()}

    def get_value(self, var: str, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().get_value(var, *args, **kwargs)
        except ValueError as error:
            raise ImproperlyConfigured(f"{var} must be {error}") from None

    def require_together(self, name: str, *others: str) -> None:
        """Half of a feature's settings would otherwise leave it silently off."""
        if name in self and (missing := [other for other in others if other not in self]):
            raise ImproperlyConfigured(f"{missing[0]} is required when {name} is set.")


def _cast(expected: str, parse: Cast, is_valid: Callable[[str], Any] = bool) -> Cast:
    """django-environ's own casts accept too much: they read "perhaps" as false and "1e3" as 13."""

    def cast(text: str) -> Any:
        with suppress(ValueError):
            if is_valid(text):
                return parse(text)
        raise ValueError(expected)

    return cast


def _has_scheme_and_host(text: str, *schemes: str) -> bool:
    parts = urlsplit(text)
    return parts.scheme in schemes and bool(parts.hostname) and parts.port != 0


def url(*schemes: str) -> Cast:
    return _cast(
        f"a URL such as {schemes[0]}://host.",
        lambda text: text.rstrip("/"),
        lambda text: _has_scheme_and_host(text, *schemes),
    )


http_url = url("https", "http")
origin = _cast(
    "a URL with no path, such as https://notify.example.com.",
    lambda text: urlsplit(http_url(text)).geturl(),
    re.compile(r"\w+://[^/?#@]+/*").fullmatch,
)
postgresql_url = _cast(
    "a URL such as postgresql://user:password@host/database.",
    Env.db_url_config,
    lambda text: urlsplit(text).scheme in ("postgres", "postgresql") and Env.db_url_config(text).get("NAME"),
)
positive_number = _cast("a number above 0.", float, lambda text: 0 < float(text) < 1e12)
count = _cast("a whole number, 0 or more.", int, str.isdecimal)
flag = _cast(
    "true or false.",
    lambda text: Env.parse_value(text, bool),
    lambda text: text.lower() in ("true", "1", "yes", "on", "false", "0", "no", "off"),
)
fernet_keys = _cast(
    "comma-separated Fernet keys. Make one with: openssl rand -base64 32 | tr '+/' '-_'",
    lambda text: [key.strip() for key in text.split(",")],
    lambda text: [Fernet(key.strip()) for key in text.split(",")],
)

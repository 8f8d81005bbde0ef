import os
import re
import runpy
import subprocess
from unittest import mock

import pytest
from cryptography.fernet import Fernet
from django.core.exceptions import ImproperlyConfigured

from tests.support.stack import COMMAND, ROOT, clean_environment

PRODUCTION = {
    "DATABASE_URL": "postgresql://summit:hunter2@127.0.0.1/summit",
    "SECRET_KEY": "k" * 64,
    "ENCRYPTION_KEYS": Fernet.generate_key().decode(),
}


def load(**variables):
    with mock.patch.dict(os.environ, PRODUCTION | variables, clear=True):
        return runpy.run_path(str(ROOT / "summit_notify/settings.py"))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DATABASE_URL", "mysql://summit:hunter2@db/summit"),
        ("DATABASE_URL", "postgresql://summit:hunter2@db:port/summit"),
        ("DATABASE_URL", "postgresql://summit:hunter2@db"),
        ("REDIS_URL", "localhost:6379"),
        ("SECRET_KEY", ""),
        ("ENCRYPTION_KEYS", ""),
        ("ENCRYPTION_KEYS", "hunter2"),
        ("PUBLIC_URL", "notify.example.com"),
        ("PUBLIC_URL", "https://example.com/notify"),
        ("PUBLIC_URL", "https://summit:hunter2@example.com"),
        ("PUBLIC_URL", "https://example.com:hunter2"),
        ("PROXY_COUNT", "-1"),
        ("WHATSAPP_GRAPH_URL", "graph.facebook.com"),
        ("WHATSAPP_TIMEOUT", "soon"),
        ("WHATSAPP_TIMEOUT", "nan"),
        ("API_RATE_LIMIT", "0"),
        ("ALLOW_PRIVATE_ENDPOINTS", "perhaps"),
        ("EMAIL_URL", "mail.example.com"),
        ("OIDC_ISSUER", "https://id.example.com"),
        ("OIDC_CLIENT_ID", "panel"),
        ("OIDC_CLIENT_SECRET", "hunter2"),
        ("OIDC_AUDIENCE", "api"),
        ("S3_ENDPOINT_URL", "https://s3.example.com"),
        ("S3_SECRET_ACCESS_KEY", "hunter2"),
    ],
)
def test_a_missing_or_malformed_setting_is_named_and_not_quoted(name, value):
    with pytest.raises(ImproperlyConfigured, match=name) as refusal:
        load(**{name: value})
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("secret", ["$PUBLIC_URL", "$", "a$b", r"\$a", r"a\\$", r"a\nb"])
def test_a_secret_is_read_as_it_was_written(secret):
    assert load(SECRET_KEY=f" {secret}\n")["SECRET_KEY"] == secret


def test_a_blank_variable_counts_as_unset():
    settings = load(WHATSAPP_TIMEOUT=" ", REDIS_URL="", S3_ENDPOINT_URL="")
    assert settings["WHATSAPP_TIMEOUT"] == 30
    assert settings["REDIS_URL"] == ""


def test_a_data_folder_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(ImproperlyConfigured, match="DATA_DIR"):
        load(DATABASE_URL="", DATA_DIR=str(tmp_path / "file"))


def test_only_an_https_url_turns_on_secure_cookies_and_trusts_a_proxy():
    plain, secure = load(PUBLIC_URL="http://10.0.0.5:8000"), load(PUBLIC_URL="HTTPS://Notify.example.com/")
    assert "SESSION_COOKIE_SECURE" not in plain
    assert plain["ALLAUTH_TRUSTED_PROXY_COUNT"] == 0
    assert secure["SESSION_COOKIE_SECURE"]
    assert secure["ALLAUTH_TRUSTED_PROXY_COUNT"] == 1
    assert secure["CSRF_TRUSTED_ORIGINS"] == ["https://notify.example.com"]


@pytest.mark.once
def test_a_bad_setting_stops_start_up_in_one_line(tmp_path):
    env = clean_environment(DATA_DIR=str(tmp_path), WHATSAPP_TIMEOUT="soon")
    done = subprocess.run([*COMMAND, "serve"], env=env, capture_output=True, text=True, timeout=60)
    assert done.returncode == 1
    assert done.stderr == "Cannot start: WHATSAPP_TIMEOUT must be a number above 0.\n"


def test_the_manual_lists_every_variable_and_command():
    variables = set(
        re.findall(r'\benv(?:\.\w+)?\(\s*"(\w+)"', (ROOT / "summit_notify/settings.py").read_text())
    )
    commands = {
        path.stem.replace("_", "-") for path in (ROOT / "conversations/management/commands").glob("[a-z]*.py")
    }
    listed = set(re.findall(r"`([\w-]+)", (ROOT / "docs/configuration.md").read_text()))
    assert {"DATABASE_URL", "serve"} <= variables | commands
    assert (variables | commands) - listed == set()


def test_the_embedded_database_is_private_even_in_a_folder_that_is_not(tmp_path):
    tmp_path.chmod(0o755)
    load(DATABASE_URL="", DATA_DIR=str(tmp_path))
    modes = {path.name: path.stat().st_mode & 0o777 for path in tmp_path.iterdir()}
    assert modes == {"secrets.json": 0o600, "summit-notify.sqlite3": 0o600}

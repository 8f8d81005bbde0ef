"""The `summit-notify` command, which is also `manage.py`."""

import os
import runpy
import sys

from django.core.exceptions import ImproperlyConfigured

USAGE = """\
usage: summit-notify COMMAND [--help]

  demo            Run the whole product on this machine, against the sandbox
  serve           Migrate, then serve the panel, the admin, the API and /mcp
  worker          Run a Celery worker
  connect         Connect a WhatsApp number to a tenant
  create-api-key  Issue an API key
  create-user     Add a user to a tenant
  doctor          Check the installation and each number, and say what to fix
  backup          Write the database and the media to one file
  restore         Restore such a file, on SQLite or PostgreSQL
  export-customer Write all that is held on a customer to a file
  erase-customer  Erase all that is held on a customer
  rotate-keys     Encrypt the stored secrets with the first of ENCRYPTION_KEYS
  sandbox         Run the stand-in for Meta alone
  help            List every command, Django's included\
"""


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "summit_notify.settings")
    arguments = sys.argv[1:]
    command = arguments[0] if arguments else ""
    if command in ("", "-h", "--help"):
        return print(USAGE)
    # These two never read the real settings, so that they cannot touch real data.
    if command == "demo":
        from summit_notify.demo.launch import main as run_demo

        return run_demo(arguments[1:])
    if command == "sandbox":
        sys.argv.remove("sandbox")
        runpy.run_module("conversations.sandbox", run_name="__main__")
        return None

    from django.conf import settings
    from django.core.management import execute_from_command_line
    from django.db import OperationalError

    if command and not command.startswith("-"):
        arguments[0] = command.replace("-", "_")
    try:
        settings.DATABASES  # noqa: B018 - Django would report a bad setting as "Unknown command".
        execute_from_command_line(["summit-notify", *arguments])
    except ImproperlyConfigured as error:
        sys.exit(f"Cannot start: {error}")
    except OperationalError as error:
        sys.exit(f"Cannot use the database (DATABASE_URL or DATA_DIR): {error}")
    return None

"""`demo`: the whole product on loopback, against the sandbox, with data of its own."""

import argparse
import os
import secrets
import socket
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import django
import urllib3
from platformdirs import user_data_dir

from conversations.sandbox.control import SandboxControl
from conversations.sandbox.server import BackgroundSandbox

# Whatever points at a real installation.
REAL_SETTINGS = (
    "DATABASE_URL",
    "REDIS_URL",
    "SECRET_KEY",
    "ENCRYPTION_KEYS",
    "PUBLIC_URL",
    "OIDC_",
    "S3_",
    "EMAIL_",
    "WHATSAPP_",
)


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="summit-notify demo", description=__doc__)
    parser.add_argument("--port", type=int, help="default: 8000, or any free one")
    parser.add_argument("--sandbox-port", type=int, help="default: 8001, or any free one")
    options = parser.parse_args(arguments)
    port = _free_port(options.port, default=8000)
    data_dir = Path(os.environ.get("DATA_DIR") or user_data_dir("summit-notify")).expanduser() / "demo"
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)

    sandbox_port = _free_port(options.sandbox_port, default=8001)
    with BackgroundSandbox(port=sandbox_port, state_file=data_dir / "sandbox.json") as sandbox:
        for name in [name for name in os.environ if name.startswith(REAL_SETTINGS)]:
            del os.environ[name]
        os.environ.update(DATA_DIR=str(data_dir), WHATSAPP_GRAPH_URL=sandbox.graph_url)
        django.setup()
        from summit_notify import schema, server
        from summit_notify.demo.seed import EMAIL, fill_inbox, set_up

        schema.migrate()
        url, password = f"http://127.0.0.1:{port}", secrets.token_urlsafe(9)
        key = set_up(SandboxControl(sandbox.url), url, password)
        banner = (
            "\nSummit Notify is running against the sandbox. No message reaches WhatsApp.\n\n"
            f"  Panel:          {url}/\n"
            f"  Admin:          {url}/admin/\n"
            f"  Customer page:  {sandbox.url}/\n"
            f"  Email:          {EMAIL}\n"
            f"  Password:       {password}\n"
            f"  API key:        {key}\n\n"
            "Connect an agent:\n"
            f"  claude mcp add --transport http summit-notify {url}/mcp "
            f'--header "Authorization: Bearer {key}"\n\n'
            f"The demo's data is in {data_dir}. Ctrl-C stops it."
        )

        def welcome() -> None:
            _wait_until_up(url)
            try:
                fill_inbox(SandboxControl(sandbox.url))
            finally:
                print(banner, flush=True)

        threading.Thread(target=welcome, daemon=True).start()
        server.serve("127.0.0.1", port, workers=1)


def _free_port(chosen: int | None, *, default: int) -> int:
    for port in (default, 0) if chosen is None else (chosen,):
        with suppress(OSError, OverflowError), socket.create_server(("127.0.0.1", port)) as listener:
            return listener.getsockname()[1]
    sys.exit(f"Port {chosen} is not free.")


def _wait_until_up(url: str) -> None:
    while True:
        with suppress(urllib3.exceptions.HTTPError):
            if urllib3.request("GET", f"{url}/healthz", retries=False).status == 200:
                return
        time.sleep(0.1)

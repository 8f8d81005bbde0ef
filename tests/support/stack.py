"""The product as its users run it: real processes, started by its own commands, on their own database."""

import json
import os
import secrets
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
import urllib3
from cryptography.fernet import Fernet

from conversations.sandbox.control import SandboxControl

ROOT = Path(__file__).resolve().parents[2]
COMMAND = (sys.executable, str(ROOT / "manage.py"))
_PRODUCT_SETTINGS = ("DJANGO_SETTINGS_MODULE", "DATABASE_URL", "REDIS_URL", "SECRET_KEY", "ENCRYPTION_KEYS")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(check, timeout=20, every=0.05):
    """The first true result of `check`."""
    deadline = time.monotonic() + timeout
    while not (result := check()):
        assert time.monotonic() < deadline, f"still {result!r} after {timeout} s"
        time.sleep(every)
    return result


def answers(url):
    with suppress(urllib3.exceptions.HTTPError):
        return urllib3.request("GET", url, retries=False, timeout=2).status == 200
    return False


def clean_environment(**settings):
    return {**{k: v for k, v in os.environ.items() if k not in _PRODUCT_SETTINGS}, **settings}


class Processes:
    """Each child leads a process group, so that ending it ends its own children too."""

    def __init__(self, folder):
        self.folder, self._started = folder, []

    def start(self, name, command, env, cwd=None):
        log_path = self.folder / f"{name}.log"
        with log_path.open("ab") as log:
            options = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log, "start_new_session": True}
            process = subprocess.Popen(command, env=env, cwd=cwd or self.folder, **options)
        process.log_path = log_path
        self._started.append(process)
        return process

    def kill(self, process):
        if process in self._started:
            self._started.remove(process)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def logs(self):
        return "".join(f"--- {path.name}\n{path.read_text()}" for path in sorted(self.folder.glob("*.log")))

    def close(self):
        for process in self._started[::-1]:
            self.kill(process)


class Stack:
    """Embedded by default. With a PostgreSQL and a Redis URL, it has a separate worker."""

    def __init__(
        self, folder, *, database_url=None, redis_url=None, command=COMMAND, show_logs=True, **settings
    ):
        self._show_logs = show_logs
        self.processes, self.command = Processes(folder), command
        self.port, sandbox_port = free_port(), free_port()
        self.url, self.sandbox_url = f"http://127.0.0.1:{self.port}", f"http://127.0.0.1:{sandbox_port}"
        self.env = clean_environment(
            DATA_DIR=str(folder / "data"), WHATSAPP_GRAPH_URL=f"{self.sandbox_url}/v26.0"
        )
        self._server_url, self._database = database_url, f"summit_notify_stack_{secrets.token_hex(4)}"
        if database_url:
            self._on_server(f"CREATE DATABASE {self._database}")
            self.env["DATABASE_URL"] = urlsplit(database_url)._replace(path=f"/{self._database}").geturl()
            self.env |= {
                "SECRET_KEY": secrets.token_hex(32),
                "ENCRYPTION_KEYS": Fernet.generate_key().decode(),
            }
        if redis_url:
            self.env["REDIS_URL"] = redis_url
        self.env |= settings
        self.meta = SandboxControl(self.sandbox_url)
        self.http = urllib3.PoolManager(maxsize=16, retries=False, timeout=30)
        self.processes.start("sandbox", [*command, "sandbox", "--port", str(sandbox_port)], self.env)
        self.web, self.workers = None, []

    def __enter__(self):
        return self

    def __exit__(self, *fault):
        self.processes.close()
        if self._show_logs or fault[0]:
            print(self.processes.logs()[-20_000:])  # pytest shows it when a test fails
        if self._server_url:
            self._on_server(f"DROP DATABASE {self._database} WITH (FORCE)")

    def start(self):
        self.start_web()
        if "REDIS_URL" in self.env:
            self.start_worker()
        return self

    def start_web(self, *options):
        self.web = self.processes.start(
            "web", [*self.command, "serve", "--port", str(self.port), *options], self.env
        )
        eventually(lambda: self.web.poll() is not None or answers(f"{self.url}/healthz"), timeout=90)
        assert self.web.poll() is None, self.web.log_path.read_text()

    def start_worker(self, *options, command=None):
        command = [*(command or self.command), "worker", *options]
        self.workers.append(self.processes.start("worker", command, self.env))
        return self.workers[-1]

    def run(self, *arguments, check=True, **env):
        options = {
            "capture_output": True,
            "text": True,
            "stdin": subprocess.DEVNULL,
            "cwd": self.processes.folder,
        }
        done = subprocess.run([*self.command, *arguments], env=self.env | env, **options)
        assert not check or done.returncode == 0, done.stderr
        return done

    def connect(self, tenant="shop", number="200000000000101", *, throughput=80):
        """Adds the number to the sandbox and runs `connect`. Returns its JSON line."""
        eventually(lambda: answers(self.sandbox_url), timeout=60)
        waba, token, secret = "1" + number[1:], f"token-{number}", "the-app-secret"
        self.meta.add_number(
            number, waba_id=waba, access_token=token, app_secret=secret, throughput=throughput
        )
        done = self.run(
            *("connect", "--tenant", tenant, "--phone-number-id", number, "--waba-id", waba),
            *("--country", "EC", "--throughput", str(throughput)),
            WHATSAPP_ACCESS_TOKEN=token,
            WHATSAPP_APP_SECRET=secret,
            WHATSAPP_VERIFY_TOKEN="verify-me",
        )
        connected = json.loads(done.stdout.splitlines()[-1])
        self.meta.add_number(number, webhook_url=self.url + connected["webhook_path"])
        return {**connected, "number": number, "waba_id": waba}

    def create_key(self, tenant="shop", *options):
        return self.run("create-api-key", "--tenant", tenant, *options).stdout.splitlines()[-1]

    def tool(self, key, name, **arguments):
        body = {
            "jsonrpc": "2.0",
            "id": 1,
            "method": "tools/call",
            "params": {"name": name, "arguments": arguments},
        }
        result = self.http.request("POST", f"{self.url}/mcp", json=body, headers={"X-API-Key": key}).json()[
            "result"
        ]
        assert not result.get("isError"), result
        return result["structuredContent"]

    def _on_server(self, statement):
        with psycopg.connect(self._server_url, autocommit=True) as connection:
            connection.execute(statement)


def services():
    """The PostgreSQL and Redis of this test run, if it has them."""
    return {"database_url": os.environ.get("DATABASE_URL"), "redis_url": os.environ.get("REDIS_URL")}

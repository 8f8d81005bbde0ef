"""A PostgreSQL and a Redis of a test's own, which it may restart, freeze and empty."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
import redis

from tests.support.stack import eventually, free_port


def require(found, name):
    """Skips the test on a machine that lacks it. In CI that is a failure."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")


def program(name):
    found = shutil.which(name) or max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default=None)
    require(found, name)
    return str(found)


class OwnPostgres:
    def __enter__(self):
        self._pg_ctl, self._folder, port = program("pg_ctl"), tempfile.mkdtemp(), free_port()
        self._user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
        if self._user:
            shutil.chown(self._folder, self._user)
        self.url = f"postgresql://postgres@127.0.0.1:{port}/postgres"
        self._control("init", "-o", "--auth=trust --username=postgres --encoding=UTF8 --no-sync")
        self._control("start", "-o", f"-p {port} -k {self._folder} -h 127.0.0.1")
        return self

    def __exit__(self, *fault):
        self._control("stop", "-m", "immediate")
        shutil.rmtree(self._folder)

    def crash_and_restart(self):
        self._control("restart", "-m", "immediate")

    def _control(self, *arguments):
        command = [self._pg_ctl, "-D", f"{self._folder}/data", "-l", f"{self._folder}/log", *arguments]
        subprocess.run(command, user=self._user, cwd=self._folder, check=True, stdout=subprocess.DEVNULL)


class OwnRedis:
    def __enter__(self):
        port = free_port()
        command = [program("redis-server"), "--port", str(port), "--bind", "127.0.0.1", "--save", ""]
        self._process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        self.url = f"redis://127.0.0.1:{port}/0"
        self._client = redis.Redis.from_url(self.url)
        eventually(self._answers)
        return self

    def __exit__(self, *fault):
        self._process.kill()
        self._process.wait()

    def freeze(self):
        self._process.send_signal(signal.SIGSTOP)

    def thaw_and_empty(self):
        self._process.send_signal(signal.SIGCONT)
        self._client.flushall()
        self._client.client_kill_filter(_type="pubsub")

    def _answers(self):
        with suppress(redis.ConnectionError):
            return self._client.ping()
        return False

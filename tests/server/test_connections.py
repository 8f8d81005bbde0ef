"""A real server whose PostgreSQL restarts, refuses it, runs out of connections or is behind PgBouncer."""

import os
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from urllib.parse import urlsplit

import psycopg
import pytest

from conversations.db.postgresql.base import POOL_TIMEOUT_SECONDS
from tests.support.servers import OwnPostgres, OwnRedis, program
from tests.support.stack import Stack, eventually, free_port
from tests.support.world import ANA

pytestmark = pytest.mark.once


@pytest.fixture(scope="module")
def postgres():
    with OwnPostgres() as server:
        execute(server, "CREATE ROLE summit LOGIN CREATEDB")  # A superuser would be exempt from the limits.
        yield server


@pytest.fixture(scope="module")
def site(postgres, tmp_path_factory):
    url = postgres.url.replace("postgres@", "summit@")
    with (
        OwnRedis() as redis,
        Stack(tmp_path_factory.mktemp("connections"), database_url=url, redis_url=redis.url) as stack,
    ):
        stack.start_web()
        yield stack


def execute(postgres, statement):
    with psycopg.connect(postgres.url, autocommit=True) as connection:
        connection.execute(statement)


def restrict(postgres, limit):
    """Also ends the product's connections."""
    execute(postgres, f"ALTER ROLE summit {limit}")
    execute(postgres, "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE usename = 'summit'")


def health(site, count):
    """The statuses of that many requests, sent 16 at a time."""
    with ThreadPoolExecutor(16) as threads:
        return set(
            threads.map(lambda _: site.http.request("GET", f"{site.url}/healthz").status, range(count))
        )


def test_no_request_fails_on_a_connection_that_a_restart_has_closed(postgres, site):
    assert health(site, 200) == {200}
    postgres.crash_and_restart()
    assert health(site, 200) == {200}


def test_the_server_works_on_with_the_one_connection_that_is_left(postgres, site):
    restrict(postgres, "CONNECTION LIMIT 1")
    try:
        eventually(lambda: health(site, 1) == {200})
        assert health(site, 500) == {200}
    finally:
        execute(postgres, "ALTER ROLE summit CONNECTION LIMIT -1")


def test_requests_do_not_pile_up_while_the_database_refuses_and_succeed_once_it_accepts(postgres, site):
    restrict(postgres, "NOLOGIN")
    try:
        began = time.monotonic()
        assert health(site, 80) == {503}
        assert time.monotonic() - began < 5 * POOL_TIMEOUT_SECONDS  # Ten, if each one waited in full
        assert "is not permitted to log in" in site.run("doctor", check=False).stdout
    finally:
        execute(postgres, "ALTER ROLE summit LOGIN")
    eventually(lambda: health(site, 1) == {200}, timeout=10)


def put_behind_pgbouncer(stack, mode):
    direct, port = urlsplit(stack.env["DATABASE_URL"]), free_port()
    config = stack.processes.folder / "pgbouncer.ini"
    config.write_text(
        f"[databases]\n* = host=127.0.0.1 port={direct.port} user={direct.username}\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        f"auth_type = any\npool_mode = {mode}\n"
    )
    user = ["--user", "nobody"] if os.geteuid() == 0 else []  # It refuses to run as root.
    stack.processes.start("pgbouncer", [program("pgbouncer"), *user, config], {})

    def listens():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    eventually(listens)
    stack.env["DATABASE_URL"] = direct._replace(netloc=f"{direct.username}@127.0.0.1:{port}").geturl()


def test_a_message_is_received_and_answered_behind_pgbouncer_in_session_mode(postgres, tmp_path):
    with Stack(tmp_path, database_url=postgres.url) as stack:
        put_behind_pgbouncer(stack, "session")
        number, key = stack.connect()["number"], stack.create_key()
        stack.start()
        stack.meta.write(number, phone=ANA, text="Hola")
        (found,) = eventually(lambda: stack.tool(key, "list_conversations")["conversations"])
        stack.tool(key, "reply_to_conversation", id=found["id"], text="Claro")
        eventually(lambda: [entry for entry in stack.meta.log() if entry["outcome"] == "delivered"])
        assert "No problem found." in stack.run("doctor").stdout
        query = "from django.db import connection as c; print(c.cursor().execute('SHOW jit').fetchone())"
        assert "('off',)" in stack.run("shell", "--command", query).stdout


def test_doctor_names_a_pooler_in_transaction_mode(postgres, tmp_path):
    with Stack(tmp_path, database_url=postgres.url) as stack:
        put_behind_pgbouncer(stack, "transaction")
        doctor = stack.run("doctor", check=False)
        assert doctor.returncode == 1
        assert "transaction mode" in doctor.stdout
        assert "pool_mode = session" in doctor.stdout

"""Slow senders, slow readers and a slow Meta hold up no one else, on a real server."""

import http.client
import os
import resource
import select
import signal
from contextlib import ExitStack, closing
from pathlib import Path
from types import SimpleNamespace

import psycopg
import pytest
import urllib3

from summit_notify.request_threads import MAX_ACTIVE_VIEWS, MAX_IDLE_THREADS, MAX_THREADS
from tests.support.stack import Stack, answers, eventually, services
from tests.support.world import ANA

pytestmark = pytest.mark.once

MB = 1024**2
MANY = 3 * MAX_ACTIVE_VIEWS
PING = b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}'


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """With the worker embedded, which is the harder one to stop."""
    folder, database_url = tmp_path_factory.mktemp("slow"), services()["database_url"]
    with Stack(folder, database_url=database_url, WHATSAPP_TIMEOUT="300") as stack:
        number, key = stack.connect()["number"], stack.create_key()
        stack.start()
        stack.meta.write(number, phone=ANA, text="Hola")
        (found,) = eventually(lambda: stack.tool(key, "list_conversations")["conversations"])
        chat = f"/api/v1/whatsapp-conversations/{found['id']}"
        yield SimpleNamespace(stack=stack, key=key, id=found["id"], chat=chat)


@pytest.fixture
def begin(site):
    """Sends a request, or its start, and reads nothing."""
    with ExitStack() as opened:

        def begin(method, path, body=None, headers=()):
            client = http.client.HTTPConnection("127.0.0.1", site.stack.port, timeout=30)
            opened.enter_context(closing(client))
            client.request(method, path, body, {"X-API-Key": site.key, **dict(headers)})
            return client

        yield begin


def stall(begin, size=100):
    return begin("POST", "/mcp", PING, {"Content-Type": "application/json", "Content-Length": str(size)})


def upload(begin, site, size):
    body, kind = urllib3.encode_multipart_formdata({"file": ("a.pdf", b"%PDF-1.7".ljust(size))})
    return begin("POST", site.chat + "/media-upload", body, {"Content-Type": kind})


def server_folder(site):
    """The folder in /proc of the one process that serves."""
    pid = site.stack.web.pid
    return Path("/proc", Path(f"/proc/{pid}/task/{pid}/children").read_text().split()[-1])


def threads(site):
    return len(list((server_folder(site) / "task").iterdir()))


def open_media_files(site):
    return sum("/media/" in os.path.realpath(link) for link in (server_folder(site) / "fd").iterdir())


def newest(site):
    return site.stack.tool(site.key, "get_conversation_messages", id=site.id)["messages"][0]


@pytest.mark.parametrize("size", [100, MB])
def test_stalled_bodies_hold_up_no_one_and_are_served_when_they_arrive(site, begin, size):
    stalled = [stall(begin, size) for _ in range(MANY)]
    assert newest(site)
    for client in stalled:
        client.send(b" " * (size - len(PING)))
    assert [client.getresponse().status for client in stalled] == [200] * MANY


def test_stalled_uploads_hold_no_thread_and_are_all_served(site, begin):
    size, before = 128 * 1024, threads(site)
    stalled = [stall(begin, size) for _ in range(MAX_THREADS + 10)]
    assert begin("GET", "/accounts/login/").getresponse().status == 200
    assert threads(site) <= before + MAX_ACTIVE_VIEWS
    for client in stalled:
        client.send(b" " * (size - len(PING)))
    assert {client.getresponse().status for client in stalled} == {200}


def test_slow_readers_hold_no_thread_and_no_connection(site, begin):
    def connections():
        with psycopg.connect(site.stack.env["DATABASE_URL"]) as database:
            query = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
            return database.execute(query).fetchone()[0]

    media_id = urllib3.HTTPResponse(upload(begin, site, 30 * MB).getresponse().read()).json()["media_id"]
    site.stack.tool(site.key, "reply_to_conversation", id=site.id, message_type="document", media_id=media_id)
    path = newest(site)["payload"]["download_path"]
    before = threads(site)
    clients = [begin("GET", path) for _ in range(2 * MANY)]
    downloads = [client.getresponse() for client in clients]
    assert newest(site)
    eventually(lambda: threads(site) <= before + MAX_IDLE_THREADS)
    if "DATABASE_URL" in site.stack.env:
        eventually(lambda: connections() <= MAX_ACTIVE_VIEWS + 10)  # The worker's, and this one
    assert len(downloads[0].read()) == 30 * MB
    assert open_media_files(site)
    for client in clients:
        client.close()
    eventually(lambda: not open_media_files(site))


def test_uploads_that_wait_for_meta_hold_up_no_one(site, begin):
    site.stack.meta.add_fault("media_error", count=MANY, seconds=300)
    uploads = {client.sock: client for client in (upload(begin, site, 100) for _ in range(MANY + 1))}
    (last,), _, _ = select.select(uploads, [], [], 30)  # It reaches Meta when all the others wait there.
    assert uploads[last].getresponse().status == 201
    assert newest(site)


def test_agents_are_served_while_every_other_thread_waits_for_meta(site, begin):
    site.stack.meta.add_fault("media_error", count=MAX_THREADS, seconds=300)
    for _ in range(MAX_THREADS + 10):
        upload(begin, site, 100)
    eventually(lambda: threads(site) > MAX_THREADS, timeout=60)
    assert newest(site)
    assert answers(f"{site.stack.url}/healthz")


def test_a_stalled_body_does_not_keep_the_server_from_a_clean_stop(site, begin):
    stack = site.stack
    stall(begin), stall(begin, MB)
    stack.meta.configure(latency=13, receipts=[])  # The send outlasts the wait for requests.
    before = stack.meta.log_count()["total"]
    stack.tool(site.key, "reply_to_conversation", id=site.id, text="Claro")
    eventually(lambda: stack.meta.log_count()["total"] > before)
    stack.web.send_signal(signal.SIGTERM)
    assert stack.web.wait(60) == 0
    stack.start_web()
    assert newest(site)["status"] == "sent"


def test_a_server_under_the_usual_limit_of_open_files_holds_more_requests_than_that(stack):
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    with ExitStack() as opened:
        opened.callback(resource.setrlimit, resource.RLIMIT_NOFILE, limits)
        resource.setrlimit(resource.RLIMIT_NOFILE, (1024, limits[1]))
        stack.start_web("--workers", "1")
        resource.setrlimit(resource.RLIMIT_NOFILE, (4096, limits[1]))
        for _ in range(1300):
            client = http.client.HTTPConnection("127.0.0.1", stack.port, timeout=30)
            opened.enter_context(closing(client))
            client.request("POST", "/mcp", headers={"Content-Length": str(MB)})
        assert stack.http.request("GET", f"{stack.url}/healthz").status == 200

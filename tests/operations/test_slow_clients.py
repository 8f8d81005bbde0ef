"""Slow senders, slow readers and a slow Meta hold up no one else, on a real server."""

import http.client
import io
import os
import resource
import select
import signal
import threading
from contextlib import ExitStack, closing
from types import SimpleNamespace

import psycopg
import pytest
import urllib3

from conversations.db.pool import REQUEST_CONNECTIONS
from summit_notify import bodies
from summit_notify.reception import MAX_THREADS, MAX_WAITING
from tests.support.stack import Stack, answers, eventually, services
from tests.support.world import ANA

MB = 1024**2
MANY = 3 * REQUEST_CONNECTIONS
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


def newest(site):
    return site.stack.tool(site.key, "get_conversation_messages", id=site.id)["messages"][0]


@pytest.mark.once
@pytest.mark.parametrize("size", [100, MB])
def test_stalled_bodies_hold_up_no_one_and_are_served_when_they_arrive(site, begin, size):
    stalled = [stall(begin, size) for _ in range(MANY)]
    assert newest(site)
    for client in stalled:
        client.send(b" " * (size - len(PING)))
    assert [client.getresponse().status for client in stalled] == [200] * MANY


@pytest.mark.once
def test_more_stalled_uploads_than_threads_hold_up_no_agent_and_are_all_served(site, begin):
    stalled = [stall(begin, 2 * bodies.CHUNK_BYTES) for _ in range(MAX_THREADS + 10)]
    assert newest(site)
    for client in stalled:
        client.send(b" " * (2 * bodies.CHUNK_BYTES - len(PING)))
    assert {client.getresponse().status for client in stalled} == {200}


@pytest.mark.once
def test_slow_readers_hold_up_no_one_and_no_connection(site, begin):
    def connections():
        with psycopg.connect(site.stack.env["DATABASE_URL"]) as database:
            query = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
            return database.execute(query).fetchone()[0]

    media_id = urllib3.HTTPResponse(upload(begin, site, 30 * MB).getresponse().read()).json()["media_id"]
    site.stack.tool(site.key, "reply_to_conversation", id=site.id, message_type="document", media_id=media_id)
    path = newest(site)["payload"]["download_path"]
    downloads = [begin("GET", path).getresponse() for _ in range(2 * MANY)]
    assert newest(site)
    if "DATABASE_URL" in site.stack.env:
        eventually(lambda: connections() <= REQUEST_CONNECTIONS + 10)  # The worker's, and this one
    assert len(downloads[0].read()) == 30 * MB


@pytest.mark.once
def test_uploads_that_wait_for_meta_hold_up_no_one(site, begin):
    site.stack.meta.add_fault("media_error", count=MANY, seconds=300)
    uploads = {client.sock: client for client in (upload(begin, site, 100) for _ in range(MANY + 1))}
    (last,), _, _ = select.select(uploads, [], [], 30)  # It reaches Meta when all the others wait there.
    assert uploads[last].getresponse().status == 201
    assert newest(site)


@pytest.mark.once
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


@pytest.mark.once
def test_a_server_under_the_usual_limit_of_open_files_holds_every_request_that_it_promises(stack):
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    with ExitStack() as opened:
        opened.callback(resource.setrlimit, resource.RLIMIT_NOFILE, limits)
        resource.setrlimit(resource.RLIMIT_NOFILE, (1024, limits[1]))
        stack.start_web("--workers", "1")
        resource.setrlimit(resource.RLIMIT_NOFILE, (4096, limits[1]))
        answered = select.poll()
        for _ in range(MAX_THREADS + MAX_WAITING + 1):
            client = http.client.HTTPConnection("127.0.0.1", stack.port, timeout=30)
            opened.enter_context(closing(client))
            client.request("POST", "/mcp", headers={"Content-Length": str(MB)})
            answered.register(client.sock, select.POLLIN)
        ((refused, _),) = answered.poll(30_000)
        assert os.read(refused, 12) == b"HTTP/1.1 503"
        assert answers(f"{stack.url}/healthz")


def take_in(held, size, promised=None, kind="multipart/form-data"):
    environ = {"CONTENT_TYPE": kind, "CONTENT_LENGTH": str(promised or size)}
    try:
        bodies.take_in({**environ, "wsgi.input": io.BytesIO(bytes(size))}, held)
    except bodies.BadBody as refusal:
        return refusal.status
    return 200


@pytest.mark.parametrize("promised", [100, MB])
def test_a_body_that_is_cut_short_is_refused(promised):
    with ExitStack() as held:
        assert take_in(held, promised - 1, promised) == 400


def test_large_uploads_share_a_limited_room_that_other_bodies_do_not_need(monkeypatch):
    monkeypatch.setattr(bodies, "_room", threading.Semaphore(MB // bodies.CHUNK_BYTES))
    for _ in range(2):
        with ExitStack() as held:
            assert [take_in(held, 5 * MB), take_in(held, 5 * MB)] == [200, 503]
            assert take_in(held, 4 * MB, kind="application/json") == 200

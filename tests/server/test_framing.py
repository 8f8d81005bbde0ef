"""How a real server reads a request's length and headers."""

import http.client
import json
import socket
from contextlib import closing
from types import SimpleNamespace

import pytest

from tests.support.stack import Stack

pytestmark = pytest.mark.once
NOTIFICATION = json.dumps({"to": "+593990000001", "template": "seguimiento", "parameters": ["Ana"]}).encode()
CHUNK = b"%x\r\n%s\r\n" % (len(NOTIFICATION), NOTIFICATION)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("framing")) as stack:
        stack.connect()
        key = stack.create_key()
        yield SimpleNamespace(stack=stack.start(), key=key)


def post(site, headers, body, *, then_stop=False, encoding="utf-8"):
    """Returns the status, the answer and how many notifications the request made."""

    def count():
        url = f"{site.stack.url}/api/v1/notifications?limit=100"
        return len(
            site.stack.http.request("GET", url, headers={"X-API-Key": site.key}).json()["notifications"]
        )

    before = count()
    lines = ["POST /api/v1/notifications HTTP/1.1", "Host: localhost", f"X-API-Key: {site.key}", headers]
    head = "\r\n".join(lines) + "\r\n\r\n"
    with closing(socket.create_connection(("127.0.0.1", site.stack.port), timeout=20)) as client:
        client.sendall(head.encode(encoding) + body)
        if then_stop:
            client.shutdown(socket.SHUT_WR)
        answer = http.client.HTTPResponse(client)
        answer.begin()
        return answer.status, answer.read().decode(), count() - before


@pytest.mark.parametrize(
    ("headers", "body"),
    [
        ("Transfer-Encoding: chunked", CHUNK),
        ("Transfer-Encoding: chunked", CHUNK + b"5\r\nab"),
        ("Transfer-Encoding: chunked", b""),
        (f"Content-Length: {len(NOTIFICATION) + 1}", NOTIFICATION),
    ],
    ids=["no last chunk", "half a chunk", "no chunk", "short"],
)
def test_a_body_that_breaks_off_is_not_applied(site, headers, body):
    status, answer, made = post(site, headers, body, then_stop=True)
    assert (status, made) == (400, 0)
    assert "cut short" in answer


@pytest.mark.parametrize(
    ("headers", "body"),
    [
        ("Transfer-Encoding: chunked", CHUNK + b"0\r\n\r\n"),
        (f"Content-Length: {len(NOTIFICATION):05000}", NOTIFICATION),
    ],
    ids=["chunked", "padded"],
)
def test_a_whole_body_is_applied_however_its_length_is_written(site, headers, body):
    assert post(site, headers, body)[::2] == (202, 1)


def test_a_padded_length_of_zero_is_an_empty_body(site):
    assert "to is required" in post(site, f"Content-Length: {0:05000}", b"")[1]


def test_an_idempotency_key_is_the_same_in_any_encoding_and_in_the_body(site):
    headers = f"Idempotency-Key: pedido-ñ\r\nContent-Length: {len(NOTIFICATION)}"
    assert post(site, headers, NOTIFICATION)[::2] == (202, 1)
    assert post(site, headers, NOTIFICATION, encoding="latin-1")[::2] == (202, 0)
    body = NOTIFICATION.replace(b"{", '{"idempotency_key": "pedido-ñ", '.encode())
    assert post(site, f"Content-Length: {len(body)}", body)[::2] == (202, 0)


@pytest.mark.parametrize("target", [b"/healthz?a=\xff", b"/healthz/\xff", b"/api/%ff", b"/%00"])
def test_an_address_that_is_not_text_is_no_server_error(site, target):
    with closing(socket.create_connection(("127.0.0.1", site.stack.port), timeout=20)) as client:
        client.sendall(b"GET %s HTTP/1.1\r\nHost: localhost\r\n\r\n" % target)
        assert client.recv(12) in (b"HTTP/1.1 400", b"HTTP/1.1 404")

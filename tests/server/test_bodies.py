"""The limits on request bodies that are too slow or too many. test_framing.py covers a real server."""

import asyncio
from contextlib import ExitStack

import pytest

from summit_notify import bodies

MB = 1024**2


def status_of(body, chunks, *, promised=None, kind=b"multipart/form-data", pause=0):
    """The client disconnects after its last chunk."""
    remaining = iter(chunks)

    async def receive():
        await asyncio.sleep(pause)
        if size := next(remaining, 0):
            return {"type": "http.request", "body": bytes(size), "more_body": True}
        return {"type": "http.disconnect"}

    headers = {b"content-type": kind, b"content-length": b"%d" % (promised or sum(chunks))}
    try:
        asyncio.run(body.receive(headers, receive))
    except bodies.Rejected as refusal:
        return refusal.status
    return 200


@pytest.mark.parametrize("promised", [100, MB])
def test_a_body_that_is_cut_short_is_refused(promised):
    with bodies.Body() as body:
        assert status_of(body, [promised - 1], promised=promised) == 400


@pytest.mark.parametrize(
    ("chunks", "pause", "status"),
    [([100], 60, 408), ([1] * 100, 0.01, 408), ([1000] * 30, 0.01, 200)],
    ids=["silent", "dripping", "slow but steady"],
)
def test_a_body_must_keep_arriving(monkeypatch, chunks, pause, status):
    monkeypatch.setattr(bodies, "MAX_SILENT_SECONDS", 0.25)
    with bodies.Body() as body:
        assert status_of(body, chunks, pause=pause) == status


def test_large_uploads_leave_space_for_other_bodies_and_small_ones_need_none(monkeypatch):
    monkeypatch.setattr(bodies, "MAX_BYTES_ON_DISK", 16 * MB)
    for _ in range(2):  # The second round shows that the space is given back.
        with ExitStack() as opened:
            first, second, third, fourth, fifth = (opened.enter_context(bodies.Body()) for _ in range(5))
            assert status_of(first, [5 * MB]) == 200
            assert status_of(second, [5 * MB]) == 503
            assert status_of(third, [4 * MB], kind=b"application/json") == 200
            assert status_of(fourth, [4 * MB], kind=b"application/json") == 503
            assert status_of(fifth, [1000], kind=b"application/json") == 200

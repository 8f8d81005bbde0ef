import time

import pytest
from urllib3.exceptions import ProtocolError, ReadTimeoutError


def test_an_error_happens_once(meta):
    meta.control.add_fault("error", code=131016, http_status=503)
    response = meta.send()
    assert response.status == 503
    assert response.json()["error"]["code"] == 131016
    meta.send()
    assert meta.outcomes() == [("refused", 131016), ("delivered", None)]


def test_failed_receipt(meta):
    meta.control.add_fault("failed_receipt", code=131049)
    wamid = meta.send().json()["messages"][0]["id"]
    assert [(status["id"], status["errors"][0]["code"]) for status in meta.statuses()] == [(wamid, 131049)]
    assert meta.received() == []


@pytest.mark.parametrize(
    ("kind", "fields", "outcome", "receipts"),
    [
        ("timeout", {}, "delivered", 3),
        ("timeout", {"receipts": False}, "delivered", 0),
        ("lost", {}, "lost", 0),
    ],
)
def test_no_answer(meta, kind, fields, outcome, receipts):
    meta.control.add_fault(kind, **fields)
    with pytest.raises(ReadTimeoutError):
        meta.send(timeout=0.6)
    assert meta.outcomes() == [(outcome, None)]
    assert len(meta.statuses()) == receipts


@pytest.mark.parametrize("delivered", [True, False])
def test_server_error_and_disconnect(meta, delivered):
    meta.control.add_fault("server_error", delivered=delivered)
    meta.control.add_fault("disconnect", delivered=delivered)
    response = meta.send()
    assert response.status == 500
    assert b"code" not in response.data
    with pytest.raises(ProtocolError):
        meta.send()
    assert meta.outcomes() == [("delivered" if delivered else "lost", None)] * 2
    assert len(meta.received()) == 2 * delivered


def test_media_faults(meta):
    url = meta.call("GET", meta.control.add_media(b"hello", "text/plain")["id"]).json()["url"]
    for kind in ("media_error", "media_expired", "media_corrupt"):
        meta.control.add_fault(kind)
    error, expired, corrupt, sound = (meta.call("GET", url) for _ in range(4))
    assert error.status == 500
    assert expired.status == 404
    assert sound.data == b"hello"
    assert len(corrupt.data) == 5
    assert corrupt.data != b"hello"
    meta.control.add_fault("media_error")
    assert meta.upload(b"hello", "text/plain").status == 500


def test_a_lasting_fault_for_one_customer(meta):
    meta.control.add_fault("error", to=meta.phone, count=None)
    meta.control.add_fault("error", phone_number_id="another")
    assert meta.send_template("seguimiento", "Luz", to="+593990000002").status == 200
    assert meta.send().status == 500
    assert meta.send(recipient=meta.first["user_id"]).status == 500
    meta.control.clear_faults()
    assert meta.send().status == 200


def test_a_seed_makes_random_faults_repeatable(meta):
    meta.control.add_fault("error", count=None, probability=0.5)
    runs = []
    for _ in range(2):
        meta.control.configure(seed=7, receipts=[])
        runs.append([meta.send().status for _ in range(12)])
    assert runs[0] == runs[1]
    assert set(runs[0]) == {200, 500}


def test_repeated_and_shuffled_receipts(meta):
    meta.control.configure(repeat_receipts=1, shuffle_receipts=True, seed=1)
    meta.send()
    names, in_order = [status["status"] for status in meta.statuses()], ["sent", "delivered", "read"] * 2
    assert names != in_order
    assert sorted(names) == sorted(in_order)


def test_latency(meta):
    meta.control.configure(latency=0.1)
    started = time.monotonic()
    meta.send()
    assert time.monotonic() - started >= 0.1

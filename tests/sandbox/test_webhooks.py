import hmac

import pytest


def test_receipts_carry_what_meta_sends(meta):
    meta.send_template("promocion", "Ana", biz_opaque_callback_data="out-42")
    sent, delivered, read = meta.statuses()
    assert [status["status"] for status in (sent, delivered, read)] == ["sent", "delivered", "read"]
    assert read["biz_opaque_callback_data"] == "out-42"
    assert read["recipient_id"] == meta.phone[1:]
    assert read["recipient_user_id"] == meta.first["user_id"]
    assert sent["pricing"]["category"] == "marketing"
    assert "pricing" not in read
    assert meta.receiver.items("contacts")[0]["user_id"] == meta.first["user_id"]


def test_a_hidden_phone_never_shows(meta):
    user_id = meta.control.write(meta.number, phone="+593990000002", hide_phone=True, text="Hola")["user_id"]
    assert meta.send(recipient=user_id).json()["contacts"] == [{"input": user_id, "user_id": user_id}]
    assert len(meta.statuses()) == 3
    assert not any(b"593990000002" in body for body, _ in meta.receiver.posts)


@pytest.mark.parametrize(
    ("typed", "wa_id"),
    [
        ("+525500000102", "5215500000102"),
        ("+541123456789", "5491123456789"),
        ("+5531988887777", "553188887777"),
    ],
)
def test_spellings_of_one_mobile_are_one_customer(meta, typed, wa_id):
    meta.control.write(meta.number, phone=wa_id, text="Hola")
    assert meta.send(to=typed).json()["contacts"] == [{"input": typed, "wa_id": wa_id}]
    assert meta.outcomes() == [("delivered", None)]


def test_any_change_is_signed_over_escaped_bytes(meta):
    meta.control.post_webhook(meta.number, "account_update", {"event": "ñ\ud800"})
    meta.control.wait_for_webhooks()
    ((body, signature),) = meta.receiver.posts
    assert rb"\u00f1\ud800" in body
    assert signature == "sha256=" + hmac.new(meta.secret.encode(), body, "sha256").hexdigest()


def test_an_outage_is_retried_in_order_and_batched(meta):
    meta.receiver.status = 503
    for n in range(5):
        meta.control.write(meta.number, phone=meta.phone, text=str(n))
        meta.send()
    assert meta.control.pending_webhooks() >= 10
    meta.receiver.status = 200
    assert len(meta.statuses()) == 15
    assert [message["text"]["body"] for message in meta.receiver.items("messages")] == list("01234")
    assert len(meta.receiver.posts) < 10


def test_unsubscribing_stops_webhooks(meta):
    path = f"{meta.waba}/subscribed_apps"
    meta.call("DELETE", path)
    meta.send()
    assert meta.statuses() == []
    assert meta.call("GET", path).json() == {"data": []}
    meta.call("POST", path)
    meta.send()
    assert len(meta.statuses()) == 3
    assert len(meta.call("GET", path).json()["data"]) == 1

import json
import random
import time

import pytest
from django.db import OperationalError

from conversations.inbound import batches
from conversations.inbound.batches import apply_next_batch
from conversations.models import Conversation, Event, Message, Notification, StoredWebhook, UnappliedWebhook
from conversations.services.numbers import number_health
from tests.support.world import incoming


def status(notification, name, **fields):
    notification.refresh_from_db()
    marks = {"id": "wamid.X", "biz_opaque_callback_data": str(notification.attempt_id)}
    return {**marks, "status": name, "timestamp": str(int(time.time())), **fields}


@pytest.mark.parametrize(("token", "code", "body"), [("verify-me", 200, b"<b>7</b>"), ("ñ", 403, None)])
def test_challenge(shop, client, token, code, body):
    query = {"hub.mode": "subscribe", "hub.verify_token": token, "hub.challenge": "<b>7</b>"}
    answer = client.get(shop.account.app.webhook_path, query)
    assert (answer.status_code, answer["Content-Type"]) == (code, "text/plain")
    assert body in (None, answer.content)


@pytest.mark.parametrize("signature", ["", "sha256=00", "sha256=ñ"])
def test_a_wrong_signature_stores_nothing(shop, client, signature):
    path = shop.account.app.webhook_path
    assert client.post(path, b"{}", "application/json", HTTP_X_HUB_SIGNATURE_256=signature).status_code == 403
    assert not StoredWebhook.objects.exists()


def test_an_app_vouches_only_for_its_own_numbers(shop, other_shop):
    shop.post(other_shop.change(messages=[incoming()]))
    assert not Message.objects.exists()
    assert UnappliedWebhook.objects.get().tenant is None


def test_one_body_serves_two_tenants_of_one_app(world, shop):
    sibling = world.add_shop(app=shop.account.app)
    shop.post(shop.change(messages=[incoming("uno")]), sibling.change(messages=[incoming("dos")]))
    stored = {message.tenant_id: message.payload["body"] for message in Message.objects.all()}
    assert stored == {shop.tenant.id: "uno", sibling.tenant.id: "dos"}


def test_every_status_of_every_change_of_every_entry_is_applied(world, shop):
    world.meta.configure(receipts=[])
    replies = [shop.reply(shop.write(phone=f"+59399000010{n}")) for n in range(8)]
    world.work()
    statuses = iter([status(reply, "delivered") for reply in replies])
    entries = [
        {"id": "1", "changes": [shop.change(statuses=[next(statuses), next(statuses)]) for _ in range(2)]}
        for _ in range(2)
    ]
    shop.post_body(json.dumps({"entry": entries}).encode())
    assert list(Notification.objects.values_list("status", flat=True)) == ["delivered"] * 8


@pytest.mark.parametrize(
    "broken",
    [{"statuses": [{"status": 7}]}, {"statuses": "x"}, {"statuses": [None]}, {"user_preferences": [{}]}],
)
def test_a_malformed_item_is_kept_and_harms_no_other(shop, broken):
    shop.post(shop.change(messages=[incoming("Hola")], **broken))
    assert Message.objects.get().payload == {"body": "Hola"}
    kept = UnappliedWebhook.objects.get()
    assert kept.tenant == shop.tenant
    assert b"Hola" not in bytes(kept.body)


def test_an_item_that_fails_while_being_applied_harms_no_other(shop):
    no_event = {"field": "account_update", "value": {"event": "X", "ban_info": "not an object"}}
    shop.post(shop.change(messages=[incoming("a")]), no_event, shop.change(messages=[incoming("b")]))
    assert (Message.objects.count(), UnappliedWebhook.objects.count()) == (2, 1)


@pytest.mark.parametrize("body", [b"", b"\xff{", b"[]", b'{"entry":[1,{"changes":[2]}]}', b"[" * 100_000])
def test_a_signed_body_of_any_shape_is_acknowledged_and_kept(shop, body):
    assert shop.post_body(body).status_code == 200
    assert UnappliedWebhook.objects.exists()
    assert not StoredWebhook.objects.exists()


def test_an_item_too_large_for_an_index_stalls_no_one(shop, other_shop):
    image = {"id": random.Random(0).randbytes(9000).hex(), "mime_type": "image/png"}
    shop.post(shop.change(messages=[incoming(type="image", image=image)]), apply=False)
    other_shop.post(other_shop.change(messages=[incoming()]))
    assert Message.objects.filter(tenant=other_shop.tenant).count() == 1
    assert Message.objects.count() + UnappliedWebhook.objects.count() == 2


def test_a_repeated_account_notice_does_not_pause_the_number_again(shop):
    ban = {"field": "account_update", "value": {"event": "ACCOUNT_OFFBOARDED"}}
    body = json.dumps({"entry": [{"id": shop.account.waba_id, "time": 1_700_000_000, "changes": [ban]}]})
    shop.post_body(body.encode())
    shop.account.refresh_from_db()
    number_health.resume_number(shop.account)
    shop.post_body(body.encode())
    assert Event.objects.filter(type="account.paused").count() == 1


def test_a_passing_database_error_is_retried(shop, monkeypatch):
    def unavailable(*args):
        raise OperationalError

    shop.post(shop.change(messages=[incoming()]), apply=False)
    with monkeypatch.context() as patch, pytest.raises(OperationalError):
        patch.setattr(batches, "apply_items", unavailable)
        apply_next_batch()
    assert apply_next_batch()
    assert (Message.objects.count(), UnappliedWebhook.objects.count()) == (1, 0)


def test_a_repeat_gives_one_message_one_unread_and_one_event(shop):
    change = shop.change(messages=[incoming()])
    shop.post(change, apply=False)
    shop.post(change, change)
    shop.post(change)
    assert Message.objects.count() == Conversation.objects.get().unread_count == 1
    assert Event.objects.filter(type="message.received").count() == 1


def test_routing_ignores_the_displayed_number(shop):
    change = shop.change(messages=[incoming()])
    change["value"]["metadata"]["display_phone_number"] = "554190000101"
    shop.post(change)
    assert Message.objects.get().account_id == shop.account.id


def test_messages_are_applied_ahead_of_a_backlog_of_receipts(shop):
    for n in range(5):
        shop.post(shop.change(statuses=[{"id": f"wamid.{n}", "status": "read"}]), apply=False)
    shop.post(shop.change(messages=[incoming()]), apply=False)
    apply_next_batch()
    assert (Message.objects.count(), StoredWebhook.objects.count()) == (1, 5)


def test_text_that_postgresql_refuses_is_cleaned(shop):
    contact = {"wa_id": "593990000001", "profile": {"name": "A\x00na\ud83d"}}
    shop.post(shop.change(contacts=[contact], messages=[incoming("a\x00b\udc00 😀")]))
    assert Message.objects.get().payload["body"] == "a\ufffdb\ufffd 😀"
    assert Conversation.objects.get().customer.name == "A\ufffdna\ufffd"


def test_a_batch_takes_the_same_queries_whatever_its_size(shop, django_assert_max_num_queries):
    shop.write()
    for n in range(150):
        shop.post(shop.change(messages=[incoming(phone=f"+593991{n:06}", user_id=f"EC.{n}")]), apply=False)
    with django_assert_max_num_queries(24):
        apply_next_batch()
    assert Message.objects.count() == 151


def test_every_outside_sample_is_taken(shop, samples):
    count = 0
    for path in sorted((samples / "pywa" / "updates").glob("*.json")):
        for name, body in json.loads(path.read_text()).items():
            count += 1
            (entry,) = body["entry"]
            entry["id"], value = shop.account.waba_id, entry["changes"][0]["value"]
            if "metadata" in value:
                value["metadata"]["phone_number_id"] = shop.number
            for message in value.get("messages", []) + value.get("message_echoes", []):
                message["id"] = f"wamid.{path.stem}.{name}"
            shop.post_body(json.dumps(body).encode())
            assert not UnappliedWebhook.objects.exists(), (
                path.name,
                name,
                UnappliedWebhook.objects.get().reason,
            )
    assert count == 74
    unreadable = {m.wamid.rpartition(".")[2] for m in Message.objects.all() if m.payload.get("unreadable")}
    assert unreadable == {"unsupported", "unsupported_with_type", "interactive_message_with_err"}

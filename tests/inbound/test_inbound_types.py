import json
import time

import pytest

from conversations.models import Amendment, Conversation, Event, Message
from conversations.services.numbers import connecting
from tests.support.world import ToolError, incoming


def receive(shop, *messages):
    shop.post(shop.change(messages=list(messages)))
    return shop.history(Conversation.objects.get())


def echo(text="Desde la app", **fields):
    return {**incoming(text, **fields), "from": "593990000100", "to": "593990000001"}


@pytest.mark.parametrize(
    ("kind", "content", "shown"),
    [
        ("button", {"text": "Sí", "payload": "yes"}, {"body": "Sí", "payload": "yes"}),
        (
            "interactive",
            {"type": "list_reply", "list_reply": {"id": "p1", "title": "Básico"}},
            {"body": "Básico", "id": "p1"},
        ),
        (
            "interactive",
            {"type": "nfm_reply", "nfm_reply": {"response_json": '{"a":1}'}},
            {"response": {"a": 1}},
        ),
        (
            "location",
            {"latitude": 0, "longitude": "-78.5"},
            {"latitude": 0, "longitude": -78.5, "name": None},
        ),
        (
            "contacts",
            [{"name": {"formatted_name": "Eva"}, "phones": [{"phone": "+1 5"}]}, {}],
            {"body": "Eva +1 5\n"},
        ),
        ("order", {"product_items": [{"product_retailer_id": "CAFE", "quantity": 2}]}, {"body": "2 × CAFE"}),
        (
            "image",
            {"id": "9", "mime_type": "image/png", "caption": "Mira"},
            {"media_id": "9", "body": "Mira"},
        ),
        ("hologram", {"depth": 3}, {"content": {"depth": 3}, "unreadable": True}),
        ("text", {"body": {"not": "text"}}, {"content": {"body": {"not": "text"}}, "unreadable": True}),
    ],
)
def test_each_type_is_shown(shop, kind, content, shown):
    (message,) = receive(shop, {**incoming(type=kind), kind: content})
    assert message["message_type"] == kind
    assert shown.items() <= message["payload"].items()


def test_an_unsupported_first_message_opens_a_conversation_and_is_filled_in_later(shop):
    placeholder = incoming(type="unsupported", errors=[{"code": 131060}])
    assert "send it again" in receive(shop, placeholder)[0]["payload"]["body"]
    (message,) = receive(shop, incoming("Hola", id=placeholder["id"]), placeholder)
    assert (message["message_type"], message["payload"]) == ("text", {"body": "Hola"})


def test_an_ad_referral_is_kept(shop):
    (message,) = receive(shop, incoming(referral={"headline": "Café"}))
    assert message["payload"] == {"body": "Hola", "referral": {"headline": "Café"}}


def test_quotes_and_reactions_name_our_ids(world, shop):
    reply = shop.reply(shop.write())
    world.work()
    wamid = reply.attempts.get().wamid
    quote = incoming("¿Seguro?", context={"id": wamid})
    reactions = [
        incoming(type="reaction", reaction={"message_id": wamid, **emoji}) for emoji in ({"emoji": "👍"}, {})
    ]
    removal, reaction, quoting, *_ = receive(shop, quote, *reactions)
    assert {m["reply_to_message_id"] for m in (removal, reaction, quoting)} == {str(reply.pk)}
    assert (reaction["payload"]["emoji"], removal["payload"]["emoji"]) == ("👍", "")


@pytest.mark.parametrize("order", [1, -1])
def test_the_newest_edit_wins_and_a_deletion_is_final(shop, order):
    now = time.time()
    first, second = incoming("uno", at=now - 9), incoming("dos", at=now - 8)

    def edit(target, text, at):
        change = {"original_message_id": target["id"], "message": {"type": "text", "text": {"body": text}}}
        return incoming(type="edit", edit=change, at=at)

    revoke = incoming(type="revoke", revoke={"original_message_id": second["id"]}, at=now - 3)
    items = [
        first,
        second,
        edit(first, "1", now - 7),
        edit(first, "uno!", now - 5),
        revoke,
        edit(second, "2", now),
    ]
    for item in items[::order]:
        shop.post(shop.change(messages=[item]))
    deleted, edited = shop.history(Conversation.objects.get())
    assert edited["payload"] == {"body": "uno!", "edited": True}
    assert deleted["payload"]["deleted"] and "dos" not in str(deleted)
    events = Event.objects.filter(type="message.received")
    said = {event.data["message"]["id"]: event.data["message"]["payload"] for event in events}
    assert said[deleted["id"]] == deleted["payload"] and said[edited["id"]]["body"].startswith("uno")
    assert not Amendment.objects.filter(target_wamid=second["id"], payload__isnull=False).exists()


def test_a_deletion_reaches_the_event_of_a_conversation_that_was_merged_away(shop):
    by_phone, by_user_id = incoming("secreto"), incoming("secreto", phone=None, user_id="EC.1")
    for message in (by_phone, by_user_id):
        shop.post(shop.change(messages=[message]))
    assert Conversation.objects.count() == 2
    for message in (by_phone, by_user_id):
        revoke = incoming(user_id="EC.1", type="revoke", revoke={"original_message_id": message["id"]})
        shop.post(shop.change(messages=[revoke]))
    assert Conversation.objects.count() == 1
    events = Event.objects.filter(type="message.received")
    assert [event.data["message"]["payload"].get("deleted") for event in events] == [True, True]


def test_messages_of_one_second_keep_their_order_of_arrival(shop):
    at = time.time()
    history = receive(shop, *(incoming(str(n), at=at, id=f"wamid.{9 - n}") for n in range(5)))
    assert [message["payload"]["body"] for message in history] == list("43210")


def test_a_reply_from_the_business_app_is_the_staffs_voice(shop):
    conversation = shop.write()
    unsent = shop.reply(conversation)
    shop.post(shop.change("smb_message_echoes", message_echoes=[echo()]))
    unsent.refresh_from_db()
    assert unsent.status == "cancelled"
    newest = shop.history(conversation)[0]
    assert (newest["direction"], newest["author"], newest["status"]) == ("outbound", "human", "sent")
    assert shop.tool("get_conversation", id=conversation.id)["awaiting_reply"] is False
    with pytest.raises(ToolError, match="handled_by_human"):
        shop.reply(conversation)


def test_imported_history_wakes_no_one(shop):
    thread = {"id": "593990000001", "messages": [incoming(at=time.time() - 60), echo(at=time.time() - 50)]}
    shop.post(shop.change("history", history=[{"threads": [thread]}]))
    assert sorted(Message.objects.values_list("direction", flat=True)) == ["inbound", "outbound"]
    assert Conversation.objects.get().awaiting_since is None
    assert not Event.objects.filter(type="message.received").exists()


def test_account_updates_pause_and_resume_by_their_own_time(shop):
    def update(state):
        shop.post(
            {
                "field": "account_update",
                "value": {"event": "DISABLED_UPDATE", "ban_info": {"waba_ban_state": state}},
            }
        )
        shop.account.refresh_from_db()
        return shop.account.pause_reason

    assert (update("DISABLE"), update("REINSTATE")) == ("account_restricted", "")
    shop.post(
        {"field": "business_capability_update", "value": {"max_daily_conversations_per_business": "TIER_2K"}}
    )
    shop.account.refresh_from_db()
    assert shop.account.daily_limit == 2000


def test_a_late_daily_limit_does_not_replace_a_newer_one(shop):
    def limit_after(tier, *, minutes_ago):
        value = {"max_daily_conversations_per_business": tier}
        change = {"field": "business_capability_update", "value": value}
        entry = {"id": shop.account.waba_id, "time": int(time.time()) - 60 * minutes_ago, "changes": [change]}
        shop.post_body(json.dumps({"entry": [entry]}).encode())
        shop.account.refresh_from_db()
        return shop.account.daily_limit

    assert [limit_after("TIER_10K", minutes_ago=5), limit_after("TIER_2K", minutes_ago=9)] == [10_000] * 2
    connecting.replace_token(shop.account, shop.account.access_token)  # It asks Meta for today's limit.
    asked = shop.account.daily_limit
    assert [limit_after(7, minutes_ago=1), limit_after(8, minutes_ago=0)] == [asked, 8]

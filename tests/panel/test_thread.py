import json
import re
import time
from datetime import timedelta

import pytest
import time_machine

from conversations import clock
from conversations.models import Conversation, ReadReceipt
from conversations.services.common.actors import Actor
from conversations.services.inbox import timeline
from conversations.services.sending import replies
from conversations.services.sending.reply_fields import NewReply
from conversations.tasks import send_read_receipt
from tests.panel.support import HOSTILE, media, words_of
from tests.support.world import ANA, incoming, run_due

FORM = {"type": "nfm_reply", "nfm_reply": {"body": "Sent", "response_json": json.dumps({"items": HOSTILE})}}


@pytest.mark.parametrize(
    ("kind", "content"),
    [
        ("text", {"body": HOSTILE}),
        ("document", {"id": "1", "caption": HOSTILE, "filename": HOSTILE}),
        ("location", {"latitude": 0, "longitude": -78.5, "name": HOSTILE}),
        ("contacts", [{"name": {"formatted_name": HOSTILE}}]),
        ("button", {"text": HOSTILE}),
        ("interactive", {"type": "list_reply", "list_reply": {"id": "a", "title": HOSTILE}}),
        ("interactive", FORM),
        ("order", {"text": HOSTILE, "product_items": [{"quantity": 2, "product_retailer_id": "A"}]}),
        ("system", {"body": HOSTILE}),
        ("reaction", {"message_id": "wamid.gone", "emoji": HOSTILE}),
    ],
)
def test_each_type_shows_its_words_as_text(shop, desk, kind, content):
    shop.post(shop.change(messages=[incoming(type=kind) | {kind: content}]))
    page = desk.client.get(f"/c/{Conversation.objects.get().id}/", {"view": "all"}).text
    assert HOSTILE in words_of(page)
    assert "<img src=x" not in page


@pytest.mark.parametrize("kind", ["unsupported", "action", "note", "template"])
def test_an_unreadable_message_has_a_placeholder_in_the_readers_language(shop, desk, kind):
    shop.post(shop.change(messages=[incoming(type=kind)]))
    desk.client.defaults["HTTP_ACCEPT_LANGUAGE"] = "es"
    assert "Pide al cliente que lo envíe de nuevo" in desk.reads(Conversation.objects.get())


def test_a_location_links_with_decimal_points_in_spanish_too(shop, desk):
    conversation = shop.write(
        message={"type": "location", "location": {"latitude": -0.25, "longitude": -78.5}}
    )
    desk.client.defaults["HTTP_ACCEPT_LANGUAGE"] = "es"
    assert "maps?q=-0.25,-78.5" in desk.pane(conversation).text


def test_a_file_shows_once_it_is_copied(world, shop, desk):
    conversation = shop.write(message=media(shop, "image"))
    assert "Fetching the file" in desk.reads(conversation)
    world.work()
    source = re.search(r'<img src="([^"]+)"', desk.pane(conversation).text)[1]
    assert desk.client.get(source).getvalue().startswith(b"\xff\xd8")


def test_each_message_names_its_author_and_an_agents_its_call(shop, desk):
    conversation = shop.write()
    on_a_call = Actor(shop.tenant.id, api_key=shop.api_key, call_sid="CA123", agent_id="recepcion")
    replies.reply(
        on_a_call,
        conversation.id,
        NewReply.parse({"text": "Te lo envío", "handoff": True, "handoff_note": "Pide factura"}),
    )
    desk.send(conversation, text="Aquí está")
    shown = r"AI · tests Te lo envío.*Call CA123 Agent recepcion.*a person.*Pide factura.*Lucía Aquí"
    assert re.search(shown, desk.reads(conversation))


def test_a_reaction_can_be_taken_back(shop, desk):
    conversation = shop.write()
    target = conversation.messages.get().wamid
    for emoji in ("👍", "❤️", ""):
        shop.write(message={"type": "reaction", "reaction": {"message_id": target, "emoji": emoji}})
        assert re.findall(r'class="reactions">(.*?)<', desk.pane(conversation).text) == [emoji]


def test_the_page_of_entries_grows_and_then_slides_without_gaps(shop, desk, monkeypatch):
    monkeypatch.setattr(timeline, "MAX_ENTRIES", 100)
    now = time.time()
    shop.post(shop.change(messages=[incoming(str(n), at=now) for n in range(150)]))
    conversation = Conversation.objects.get()
    page = desk.pane(conversation).context["page"]

    def shown_after(**query):
        nonlocal page
        page = desk.client.get(f"/c/{conversation.id}/update/", {"start": page.start, **query}).context[
            "page"
        ]
        numbers = [int(message.payload["body"]) for message in page.messages]
        assert numbers == list(range(numbers[0], numbers[-1] + 1))
        return numbers[0], numbers[-1], page.has_newer

    shop.write("150")
    assert shown_after() == (110, 150, False)
    assert [shown_after(move="older") for _ in range(3)] == [(70, 150, False), (30, 129, True), (0, 99, True)]
    assert page.seen < conversation.messages.get(payload__body="100").position
    assert [shown_after(move=move) for move in ("none", "newer")] == [(0, 99, True), (40, 139, True)]
    assert shown_after() == (51, 150, False)
    assert shown_after(message=conversation.messages.get(payload__body="45").id) == (5, 104, True)


def test_a_message_that_meta_delivers_late_is_drawn(shop, desk):
    shop.post(shop.change(messages=[incoming(str(n)) for n in range(45)]))
    desk.send(Conversation.objects.get(), text="Listo")
    assert "Llegó tarde" in desk.reads(shop.write("Llegó tarde", hours_ago=1))


def test_a_page_that_lacks_the_newest_message_sends_no_read_receipt(shop, desk):
    seen = shop.write().last_position
    conversation = shop.write("Otro")
    desk.do(conversation, "read", seen=seen)
    assert (conversation.unread_count, ReadReceipt.objects.count()) == (2, 0)


def test_a_colleague_is_warned_while_someone_writes(shop, desk, colleague):
    conversation = shop.write()
    desk.do(conversation, "typing", typing="true")
    assert "Lucía is writing" in colleague.reads(conversation)
    assert "is writing" not in desk.reads(conversation)
    with time_machine.travel(clock.now() + timedelta(seconds=21)):
        assert "is writing" not in colleague.reads(conversation)


@pytest.mark.parametrize("wanted", [True, False])
def test_reading_tells_the_customer_if_the_tenant_wants(shop, desk, wanted):
    shop.tenant.send_read_receipts = wanted
    shop.tenant.save()
    conversation = shop.write()
    desk.do(conversation, "read")
    desk.do(conversation, "read")
    assert (conversation.unread_count, ReadReceipt.objects.count()) == (0, wanted)
    assert run_due(send_read_receipt) == wanted
    assert shop.meta.chat(shop.number, phone=ANA)["messages"][0].get("read", False) == wanted
    assert not run_due(send_read_receipt)

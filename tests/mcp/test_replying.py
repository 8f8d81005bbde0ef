"""reply_to_conversation: its content, the window and its fallback, and safe retries."""

from datetime import timedelta
from uuid import uuid4

from django.db import transaction
from hypothesis import given, settings
from hypothesis import strategies as st

from conversations import clock
from conversations.models import Conversation, MediaFile, Notification
from conversations.services.inbox import actions
from mcp_endpoint.descriptions import MESSAGE_TYPES, TOOLS
from tests.mcp.agent import TOOL_NAMES, Agent, details, fallback, refusal, texts_delivered
from tests.mcp.strategies import any_json

URL = "https://files.example.com/menu"
FOLLOW_UP = "Hola Ana, tenemos novedades sobre tu consulta. Responde a este mensaje para continuar."


def test_a_text_is_queued_delivered_and_shown(agent, shop):
    conversation = shop.write()
    answer = agent.reply(conversation, text="¡Claro!")
    assert answer == {"notification_id": str(Notification.objects.get().pk), "status": "pending"}
    assert texts_delivered(shop) == ["¡Claro!"]
    assert agent.messages(conversation)[0]["status"] == "read"
    after = agent.get(conversation)
    assert (after["handled_by"], after["awaiting_reply"]) == ("ai", False)


def test_a_failed_reply_says_why_and_answers_no_one(agent, shop):
    conversation = shop.write()
    shop.meta.add_fault("error", code=131026)
    agent.reply(conversation, text="Hola")
    shop.world.work()
    failed = agent.messages(conversation)[0]
    assert (failed["status"], failed["error"]["code"]) == ("failed", "undeliverable")
    assert "not on WhatsApp" in failed["error"]["message"]
    assert agent.get(conversation)["awaiting_reply"]


def test_text_is_never_reinterpreted(agent, shop):
    conversation = shop.write()
    texts = ["null", '{"a":1}', '["a"]', "25.0", "  dos\n\tlíneas ", "\\n", "<b>{{1}}</b>", "😀" * 4096]
    for text in texts:
        agent.reply(conversation, text=text)
    agent.reply(conversation, text=4821)
    assert texts_delivered(shop) == [*texts, "4821"]


def test_filler_and_unknown_arguments_are_ignored(agent, shop):
    conversation = shop.write()
    optional = set(TOOLS["reply_to_conversation"]["inputSchema"]["properties"]) - {"id", "text"}
    for filler in (None, "", "null"):
        agent.reply(conversation, text="Sí", **dict.fromkeys(optional, filler))
    strict = {"latitude": 0, "longitude": 999, "media_url": "n/a", "media_id": "0", "caption": "x"}
    strict |= {"fallback_parameters": [""], "handoff": False, "handoff_note": "n/a"}
    agent.reply(conversation, text="Sí", message_type="text", **strict)
    agent.reply(conversation, text="Sí", toolCallId="call_1", send_at="2999-01-01T00:00:00Z")
    assert texts_delivered(shop) == ["Sí"] * 5


def test_media_and_locations(agent, shop):
    conversation = shop.write()
    media_id = shop.meta.add_media(b"\x89PNG\r\n\x1a\n" + bytes(40), "image/png")["id"]
    agent.reply(conversation, message_type="image", media_id=media_id, caption="Foto", filename="x", text="x")
    agent.reply(conversation, message_type="video", media_url=URL)
    agent.reply(conversation, message_type="audio", media_url=URL, caption="")
    agent.reply(conversation, message_type="document", media_url=URL, caption="Menú", filename="menú.pdf")
    agent.reply(conversation, message_type="location", latitude=0, longitude=0)
    place = {"latitude": "-0.18", "longitude": -78.47, "location_name": "Café", "address": "Quito"}
    agent.reply(conversation, message_type="location", **place)
    shop.world.work()
    assert [(body["type"], body[body["type"]]) for body in shop.delivered()] == [
        ("image", {"id": media_id, "caption": "Foto"}),
        ("video", {"link": URL}),
        ("audio", {"link": URL}),
        ("document", {"link": URL, "caption": "Menú", "filename": "menú.pdf"}),
        ("location", {"latitude": 0, "longitude": 0}),
        ("location", {"latitude": -0.18, "longitude": -78.47, "name": "Café", "address": "Quito"}),
    ]


def test_content_that_is_refused_before_queueing(agent, shop):
    conversation = shop.write()
    image, location = {"message_type": "image"}, {"message_type": "location"}
    not_public = ("http://example.com/a", "https://localhost/a", "https://10.0.0.1/a", "menu.png")
    for arguments, words in (
        ({}, "text is required"),
        ({"text": " \n"}, "text is required"),
        ({"media_url": URL}, "need their message_type"),
        (fallback(shop), "text is required"),
        ({"text": "x" * 4097}, "text has 4097 characters; the limit is 4096"),
        ({"text": {"body": "Hola"}}, "text takes only text"),
        ({"text": True}, "text takes only text"),
        (
            {"message_type": "sticker", "media_url": URL},
            "one of: text, image, video, audio, document, location.",
        ),
        (image, "exactly one of media_id and media_url"),
        ({**image, "media_id": "1", "media_url": URL}, "exactly one of media_id and media_url"),
        ({**image, "media_id": URL}, "A link goes in media_url"),
        *(({**image, "media_url": url}, "public HTTPS URL") for url in not_public),
        (
            {**image, "media_url": URL, "caption": "x" * 1025},
            "caption has 1025 characters; the limit is 1024",
        ),
        ({"message_type": "audio", "media_url": URL, "caption": "Oye"}, "Audio takes no caption"),
        ({"message_type": "document", "media_url": URL, "filename": "x" * 241}, "the limit is 240"),
        (location, "latitude is required"),
        ({**location, "latitude": 0}, "both latitude and longitude"),
        ({**location, "latitude": 90.1, "longitude": 0}, "latitude must be a number from -90 to 90"),
        ({**location, "latitude": 0, "longitude": True}, "longitude must be a number from -180 to 180"),
        ({"text": "Hola", "handoff_note": "Urgente"}, "handoff set to true"),
        ({"text": "Hola", "idempotency_key": "k" * 256}, "the limit is 255"),
    ):
        refused = refusal(agent.reply, conversation, **arguments)
        assert (refused.code, words in str(refused)) == ("invalid", True), refused
    assert not Notification.objects.exists()


def test_another_tenants_media_and_template(agent, shop, other_shop):
    conversation = shop.write()
    MediaFile.objects.create(tenant=other_shop.tenant, account=other_shop.account, media_id="777")
    assert refusal(agent.reply, conversation, message_type="image", media_id="777").code == "media_not_found"
    assert agent.reply(conversation, message_type="image", media_id="778")["status"] == "pending"
    theirs = refusal(agent.reply, conversation, text="Hola", **fallback(other_shop))
    assert theirs.code == "template_not_found"
    assert str(theirs) == str(refusal(agent.reply, conversation, text="Hola", fallback_template_id=uuid4()))


@settings(max_examples=80)
@given(data=st.data())
def test_no_arguments_give_an_internal_fault(shop, era, data):
    conversation = Conversation.objects.first() or shop.write()
    name = data.draw(st.sampled_from([*TOOL_NAMES, TOOL_NAMES[3], TOOL_NAMES[3]]))
    sound = {
        "id": conversation.id,
        "text": "Hola",
        "media_url": URL,
        "latitude": 0,
        "longitude": 0,
        "handoff": True,
    }
    sound |= {"message_type": data.draw(st.sampled_from(MESSAGE_TYPES)), **fallback(shop)}
    known = st.sampled_from(list(TOOLS[name]["inputSchema"]["properties"]))
    arguments = sound | data.draw(st.dictionaries(known, any_json, min_size=1, max_size=2))
    with transaction.atomic():
        result = Agent(shop.key, era).result("tools/call", {"name": name, "arguments": arguments})
        transaction.set_rollback(True)
    assert len(result["content"][0]["text"]) < 12_000


def test_a_closed_window_refuses_and_lists_the_way_out(agent, shop):
    conversation = shop.write(hours_ago=25)
    for arguments in ({"text": "Hola"}, {}, {"text": "Hola", "handoff": True}):
        refused = refusal(agent.reply, conversation, **arguments)
        assert refused.code == "window_closed"
        assert details(refused) == {"fallback_templates": agent.get(conversation)["fallback_templates"]}
    assert agent.get(conversation)["handled_by"] is None


def test_the_fallback_goes_when_the_window_is_closed(agent, shop):
    conversation = shop.write(hours_ago=25)
    for content in ({"text": "Ya está tu factura"}, {}):
        answer = agent.reply(conversation, **content, **fallback(shop))
        shown = agent.messages(conversation)[0]
        assert answer == {
            "notification_id": shown["id"],
            "status": "pending",
            "fallback_used": True,
            "body": FOLLOW_UP,
        }
        assert (shown["message_type"], shown["payload"]["body"]) == ("template", FOLLOW_UP)
        assert shown["fallback_used"]
    shop.write("Dime")
    assert texts_delivered(shop) == ["seguimiento", "seguimiento"]


def test_the_fallback_goes_when_meta_says_that_the_window_closed(agent, shop):
    conversation = shop.write()
    shop.meta.age_window(shop.number, phone=conversation.customer_phone)
    answer = agent.reply(conversation, text="Hola", **fallback(shop))
    assert "fallback_used" not in answer
    assert texts_delivered(shop) == ["seguimiento"]
    shown = agent.messages(conversation)[0]
    assert (shown["id"], shown["status"], shown["fallback_used"]) == (answer["notification_id"], "read", True)


def test_fallback_values_as_clients_send_them(agent, shop):
    conversation, template_id = shop.write(hours_ago=25), shop.template("pedido_enviado").id
    for values in (["Ana", "17"], '["Ana", "17"]', ["Ana", 17], ["Ana\n", 17.0]):
        answer = agent.reply(conversation, fallback_template_id=template_id, fallback_parameters=values)
        assert answer["body"].startswith("Hola Ana, tu pedido 17 ya")


def test_a_fallback_is_checked_even_while_the_window_is_open(agent, shop):
    conversation = shop.write()
    for values in ([], ["Ana", "más"], [" "], "Ana", [None], [["Ana"]]):
        arguments = fallback(shop) | {"fallback_parameters": values}
        assert "fallback_parameters" in str(refusal(agent.reply, conversation, text="Hola", **arguments))
    by_name = refusal(agent.reply, conversation, text="Hola", fallback_template_id="seguimiento")
    assert "must be a UUID. Take an id from the fallback_templates" in str(by_name)
    shop.meta.set_template_status(shop.account.waba_id, "seguimiento", "PAUSED")
    shop.world.work()
    assert refusal(agent.reply, conversation, text="Hola", **fallback(shop)).code == "template_not_approved"
    agent.reply(conversation, text="Hola", **fallback(shop, "promocion"))
    assert texts_delivered(shop) == ["Hola"]


def test_an_opt_out_stops_a_marketing_fallback_but_no_reply(agent, shop):
    shop.configure(confirm_consent=False)
    closed, inside = shop.write(hours_ago=25), shop.write("BAJA", phone="+593990000002")
    actions.set_opt_out(shop.add_staff(), closed.id, opted_out=True)
    assert refusal(agent.reply, closed, **fallback(shop, "promocion")).code == "opted_out"
    agent.reply(inside, text="Listo")
    assert texts_delivered(shop) == ["Listo"]


def test_a_held_reply_goes_once_when_the_customer_writes(agent, shop):
    shop.configure(confirm_consent=False)
    conversation = shop.write(hours_ago=25)
    held = agent.reply(conversation, text="Tu factura", send_when_reopened=True, **fallback(shop))
    assert held["held_notification_id"] not in [message["id"] for message in agent.messages(conversation)]
    shop.write("BAJA")
    assert texts_delivered(shop) == ["seguimiento"]
    shop.write("Dime")
    assert agent.messages(conversation)[0]["id"] == held["held_notification_id"]
    shop.write("Gracias")
    assert texts_delivered(shop) == ["seguimiento", "Tu factura"]


def test_a_held_reply_expires(shop, time_machine):
    conversation = shop.write(hours_ago=25)
    Agent(shop.key).reply(conversation, text="Tu factura", send_when_reopened=True, **fallback(shop))
    shop.world.work()
    time_machine.move_to(clock.now() + timedelta(days=7, seconds=1))
    shop.write("Dime")
    assert texts_delivered(shop) == ["seguimiento"]


def test_the_same_key_gives_the_first_answer_before_any_other_rule(agent, shop):
    conversation = shop.write()
    arguments = {"text": "Hola", "idempotency_key": "k1"}
    arguments["last_message_id"] = agent.read(conversation)["last_message_id"]
    first = agent.reply(conversation, **arguments)
    shop.world.work()
    shop.write("¿Hola?")
    actions.take_over(shop.add_staff(), conversation.id)
    assert agent.reply(conversation, **arguments) == {**first, "duplicate": True}
    other_content = arguments | {"text": "Adiós"}
    assert refusal(agent.reply, conversation, **other_content).code == "idempotency_conflict"
    assert texts_delivered(shop) == ["Hola"]


def test_nothing_else_is_a_duplicate(agent, shop, other_shop):
    conversation = shop.write()
    Agent(other_shop.key).reply(other_shop.write(), text="Hola", idempotency_key="k1")
    refusal(agent.reply, conversation, text="", idempotency_key="k1")
    for key in (None, None, "k1", "k2"):
        assert "duplicate" not in agent.reply(conversation, text="Hola", idempotency_key=key)
    assert texts_delivered(shop) == ["Hola"] * 4

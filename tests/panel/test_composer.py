from datetime import UTC, datetime, timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from conversations import clock
from conversations.models import Conversation, Message, Notification, SavedReply
from tests.panel.support import FILES, filled, hidden_fields, words_of
from tests.support.world import ANA

HOLD = {"send_when_reopened": "on"}


def three_parts(desk, conversation):
    """A photo, a PDF, and a text that is too long to be a caption."""
    files = [
        SimpleUploadedFile(name, (FILES / name).read_bytes()) for name in ("torn-bag.jpg", "proforma.pdf")
    ]
    stored = [desk.post(conversation, "upload", file=file).json() for file in files]
    types, ids = ([file[key] for file in stored] for key in ("message_type", "media_id"))
    return {"file_type": types, "file_id": ids, "text": "a" * 1025}


def kinds(shop):
    shop.world.work()
    return [sent["type"] for sent in shop.delivered()]


def test_a_note_reaches_neither_the_customer_nor_an_agent(world, shop, desk):
    conversation = shop.write()
    desk.do(conversation, "note", note="Debe dos facturas")
    world.work()
    assert "Debe dos facturas" in desk.reads(conversation)
    assert (shop.delivered(), len(shop.history(conversation))) == ([], 1)
    assert conversation.awaiting_since


def test_a_template_alone_answers_a_customer_in_an_open_window(world, shop, desk):
    conversation = shop.write()
    desk.send(
        conversation, **desk.template_fields(conversation, shop.template("pedido_enviado"), "Ana", "A-17")
    )
    world.work()
    assert [sent["template"]["name"] for sent in shop.delivered()] == ["pedido_enviado"]
    assert (conversation.awaiting_since, conversation.assignee) == (None, desk.user)


def test_marketing_is_neither_offered_nor_sent_after_an_opt_out(shop, desk):
    conversation = shop.write()
    previewed = desk.template_fields(conversation, shop.template("promocion"), "Ana")
    desk.do(conversation, "opt-out")
    answer = desk.post(conversation, "send", **previewed).json()
    assert "nothing was sent" in answer["toast"] and "promocion" not in answer["dialog"]
    assert not Notification.objects.exists()


def test_a_reply_covers_only_what_its_page_had_drawn(shop, desk):
    seen = shop.write("Uno").last_position
    conversation = shop.write("Dos")
    desk.send(conversation, text="Claro", seen=seen)
    assert [message.payload["body"] for message in Message.objects.filter(is_waiting=True)] == ["Dos"]
    assert (desk.listed(), conversation.unread_count) == ([conversation], 2)


@pytest.mark.parametrize(("action", "field"), [("send", "text"), ("note", "note")])
def test_the_same_key_stores_a_reply_or_a_note_once(shop, desk, action, field):
    conversation = shop.write()
    for _ in range(2):
        desk.do(conversation, action, idempotency_key="one-press", **{field: "Le devolvemos $40"})
    assert Message.objects.filter(payload__body="Le devolvemos $40").count() == 1
    update = desk.client.get(f"/c/{conversation.id}/update/", {"key": ["one-press", "another"]})
    assert update.context["stored_keys"] == ["one-press"]


def test_with_the_window_closed_one_template_goes_and_every_part_waits(shop, desk):
    conversation = shop.write(hours_ago=30)
    parts = three_parts(desk, conversation)
    assert desk.dialog(conversation, "send", **parts).count("is-held") == 3
    assert not Notification.objects.exists()
    desk.send(conversation, **parts, **HOLD, **desk.template_fields(conversation, shop.template(), "Ana"))
    assert "also waits for the customer" in desk.reads(conversation)
    desk.send(conversation, text="Y algo más")
    assert (kinds(shop), desk.listed()) == (["template"], [])
    shop.write("Dime")
    assert kinds(shop) == ["template", "image", "document", "text", "text"]


@pytest.mark.parametrize("customer_writes_first", [False, True])
def test_an_answer_sent_later_stays_whole(shop, desk, time_machine, customer_writes_first):
    shop.meta.configure(enforce_window=False)  # The sandbox's clock does not travel.
    conversation, due = shop.write(), clock.now() + timedelta(days=2)
    later = {"when": f"{due:%Y-%m-%dT%H:%M}", **three_parts(desk, conversation)}
    assert "will be closed by then" in desk.dialog(conversation, "send", **later)
    desk.send(conversation, **later, **HOLD, **desk.template_fields(conversation, shop.template(), "Ana"))
    time_machine.move_to(due)
    assert customer_writes_first or kinds(shop) == ["template"]
    shop.write("Dime")
    assert kinds(shop) == [*["template"] * (not customer_writes_first), "image", "document", "text"]


def test_an_answer_that_was_not_to_wait_stays_unsent_if_the_window_reopens(shop, desk):
    conversation = shop.write(hours_ago=30)
    unticked = {"text": "Descartado", **desk.template_fields(conversation, shop.template(), "Ana")}
    assert "Will not be sent" in desk.dialog(conversation, "choose-template", **unticked)
    shop.write("¿Hola?")
    desk.send(conversation, **unticked)
    assert kinds(shop) == ["template"]


def test_when_meta_says_that_the_window_is_closed_a_retry_offers_a_template(world, shop, desk):
    conversation = shop.write()
    world.meta.add_fault("failed_receipt", code=131047, count=2)
    first, _ = (desk.send(conversation, text=text) for text in ("Uno", "Dos"))
    assert kinds(shop) == []
    assert "Goes now" in desk.dialog(conversation, "send", text="Tres")

    offered = desk.dialog(conversation, "retry", message=first.pk)
    chosen = hidden_fields(offered) | desk.template_fields(conversation, shop.template(), "Ana")
    desk.do(conversation, "resend-after-template", **chosen)
    assert desk.post(conversation, "resend-after-template", **chosen).status_code == 409
    assert (kinds(shop), desk.listed(), desk.listed(view="failed")) == (["template"], [], [])
    shop.write("Dime")
    world.work()
    assert [sent["text"]["body"] for sent in shop.delivered()[1:]] == ["Uno", "Dos"]
    desk.send(conversation, text="Tres")


def test_an_agents_reply_that_staff_retry_survives_their_next_action(world, shop, desk):
    world.meta.add_fault("failed_receipt", code=131026)
    conversation = shop.write()
    reply = shop.reply(conversation, "Su pedido sale hoy")
    world.work()
    desk.do(conversation, "retry", message=reply.pk)
    desk.send(conversation, text="Disculpe la demora")
    assert kinds(shop) == ["text", "text"]


def test_a_retry_from_before_a_later_failure_is_refused(world, shop, desk, colleague):
    conversation = shop.write()
    world.meta.add_fault("failed_receipt", code=131026)
    reply = desk.send(conversation, text="Hola")
    world.work()
    seen = Conversation.objects.get().last_position
    world.meta.add_fault("server_error")
    colleague.do(conversation, "retry", message=reply.pk)
    world.work()
    assert desk.post(conversation, "retry", message=reply.pk, seen=seen).status_code == 409


def test_the_preview_says_when_values_are_too_long(shop, desk):
    preview = desk.dialog(shop.write(), "choose-template", **filled(shop.template(), "a" * 1024))
    assert "the limit is 1024" in words_of(preview)


def test_a_time_is_read_in_the_users_zone(shop, desk):
    desk.user.time_zone = "America/Lima"
    desk.user.save()
    conversation = shop.write()
    desk.send(
        conversation, when="2999-01-01T09:00", **desk.template_fields(conversation, shop.template(), "Ana")
    )
    assert Notification.objects.get(status="scheduled").due_at == datetime(2999, 1, 1, 14, tzinfo=UTC)


@pytest.mark.parametrize(
    ("action", "fields", "words"),
    [
        ("send", {"text": "a" * 4200}, "“Your reply” has 4200 characters; the limit is 4096"),
        ("send", {"text": " "}, "“Your reply” is required"),
        ("send", {"text": "a", "when": "2020-01-01T09:00"}, "still to come"),
        ("send", {"text": "a", "when": "9999-12-31T23:59"}, "still to come"),
        ("send", {"text": "a", "when": "mañana"}, "still to come"),
        ("send", {"text": "a", "reply_to_message_id": clock.new_id()}, "“Quoted message” is not a message"),
        ("send", {"latitude": 0, "longitude": 0, "address": "a" * 1001}, "“Address” has 1001"),
        ("note", {"note": " "}, "“Private note” is required"),
        ("label", {"name": "a" * 61}, "“Label” has 61 characters"),
        ("upload", {}, "“File” is required"),
        ("upload", {"file": SimpleUploadedFile("a.exe", b"MZ\x00\x00")}, "does not take this type"),
    ],
)
def test_bad_input_is_refused_in_the_panels_own_words(shop, desk, action, fields, words):
    answer = desk.post(shop.write(), action, **fields)
    assert answer.status_code == 400
    assert words in answer.text


def test_a_saved_reply_greets_by_name_or_without_one(shop, desk):
    SavedReply.objects.create(tenant=shop.tenant, shortcut="hola", text="¡Hola {name}!")
    assert "¡Hola Ana!" in desk.reads(shop.write(name="🌸 Ana Mora"))
    assert "¡Hola!" in desk.reads(shop.write(name="🌸"))


def new_conversation(desk, **fields):
    return fields | hidden_fields(desk.client.post("/inbox/new/", fields).json()["dialog"])


def test_a_new_conversation_needs_a_real_phone(shop, desk):
    answer = desk.client.post(
        "/inbox/start/", new_conversation(desk, to="123456", **filled(shop.template(), "Ana"))
    )
    assert (answer.status_code, "not a valid phone in EC" in answer.text) == (400, True)


def test_whoever_starts_a_conversation_owns_and_holds_it(shop, desk):
    desk.client.post("/inbox/start/", new_conversation(desk, to=ANA, **filled(shop.template(), "Ana")))
    conversation = shop.write("Hola, dígame")
    assert desk.listed(view="mine") == [conversation]
    assert shop.tool("get_conversation", id=conversation.id)["handled_by"] == "human"


def test_a_template_that_changed_since_its_preview_is_shown_again(shop, desk):
    fields = new_conversation(desk, to=ANA, **filled(shop.template(), "Ana"))
    template = shop.template()
    template.components = [{"type": "BODY", "text": "Oferta para {{1}}"}]
    template.save()
    assert "Oferta para Ana" in desk.client.post("/inbox/start/", fields).json()["dialog"]
    assert not Notification.objects.exists()

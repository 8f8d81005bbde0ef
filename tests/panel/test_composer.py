from datetime import UTC, datetime

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from conversations.models import Notification, SavedReply
from conversations.panel.composer import coordinates
from tests.panel.support import words_of


def filled(template, *values):
    return {"template": template.id} | {f"value-{template.id}-{n}": v for n, v in enumerate(values, start=1)}


def test_a_note_reaches_neither_the_customer_nor_an_agent(world, shop, desk):
    conversation = shop.write()
    desk.do(conversation, "note", note="Debe dos facturas")
    world.work()
    assert "Debe dos facturas" in desk.reads(conversation)
    assert (shop.delivered(), len(shop.history(conversation))) == ([], 1)
    assert conversation.awaiting_since


def test_a_template_alone_answers_a_customer_in_an_open_window(world, shop, desk):
    conversation = shop.write()
    desk.do(conversation, "send-template", **filled(shop.template("pedido_enviado"), "Ana", "A-17"))
    world.work()
    assert [sent["template"]["name"] for sent in shop.delivered()] == ["pedido_enviado"]
    assert (conversation.awaiting_since, conversation.assignee) == (None, desk.user)


def test_marketing_is_neither_offered_nor_sent_after_an_opt_out(shop, desk):
    conversation = shop.write()
    assert "promocion" in desk.post(conversation, "choose-template").text
    desk.do(conversation, "opt-out")
    assert "promocion" not in desk.post(conversation, "choose-template").text
    assert (
        desk.post(conversation, "send-template", **filled(shop.template("promocion"), "Ana")).status_code
        >= 400
    )
    assert not Notification.objects.exists()


def test_an_answer_that_does_not_wait_is_kept_in_the_thread(shop, desk):
    conversation = shop.write(hours_ago=30)
    assert "Goes now" in desk.post(conversation, "send", text="Ya salió").text
    assert not Notification.objects.exists()
    desk.do(conversation, "send-template", text="Ya salió", **filled(shop.template(), "Ana"))
    assert "this template went in place of: Ya salió" in desk.reads(conversation)


def test_the_preview_says_when_values_are_too_long(shop, desk):
    preview = desk.post(shop.write(), "choose-template", **filled(shop.template(), "a" * 1024))
    assert "the limit is 1024" in words_of(preview.text)


def test_a_time_is_read_in_the_users_zone(shop, desk):
    desk.user.time_zone = "America/Lima"
    desk.user.save()
    conversation, later = shop.write(), {"text": "Feliz año", "when": "2999-01-01T09:00"}
    assert "will be closed by then" in desk.post(conversation, "send", **later).text
    desk.do(conversation, "send-template", **later, **filled(shop.template(), "Ana"))
    assert Notification.objects.get(status="scheduled").due_at == datetime(2999, 1, 1, 14, tzinfo=UTC)


@pytest.mark.parametrize(
    ("action", "fields", "words"),
    [
        ("send", {"text": "a" * 4097}, "the limit is 4096"),
        ("send", {"text": "a", "when": "2020-01-01T09:00"}, "still to come"),
        ("send", {"text": "a", "when": "9999-12-31T23:59"}, "must be a time"),
        ("send", {"text": "a", "when": "mañana"}, "still to come"),
        ("send", {"message_type": "location", "place": "Quito"}, "Give coordinates"),
        ("send", {"message_type": "location", "place": "91, 0"}, "-90 to 90"),
        ("note", {"note": " "}, "note is required"),
        ("label", {"name": "a" * 61}, "the limit is 60"),
        ("upload", {}, "file is required"),
        ("upload", {"file": SimpleUploadedFile("a.exe", b"MZ\x00\x00")}, "does not take this type"),
    ],
)
def test_bad_input_is_refused_in_words(shop, desk, action, fields, words):
    answer = desk.post(shop.write(), action, **fields)
    assert answer.status_code == 400
    assert words in answer.text


@pytest.mark.parametrize(
    "place",
    [
        "-0.25,-78.5",
        " -0.25 , -78.5 ",
        "https://www.google.com/maps/@-0.25,-78.5,17z",
        "https://maps.google.com/?q=-0.25%2C-78.5",
        "https://www.google.com/maps/place/Quito/@-0.1,-78.1,12z/data=!3m1!8m2!3d-0.25!4d-78.5!16z",
    ],
)
def test_a_place_is_read_from_coordinates_or_a_link(place):
    assert coordinates(place) == ("-0.25", "-78.5")


def test_a_saved_reply_greets_by_name_or_without_one(shop, desk):
    SavedReply.objects.create(tenant=shop.tenant, shortcut="hola", text="¡Hola {name}!")
    assert "¡Hola Ana!" in desk.reads(shop.write(name="🌸 Ana Mora"))
    assert "¡Hola!" in desk.reads(shop.write(name="🌸"))


def test_a_new_conversation_needs_a_real_phone(shop, desk):
    answer = desk.client.post("/inbox/start/", {"to": "123456", **filled(shop.template(), "Ana")})
    assert (answer.status_code, "not a valid phone in EC" in answer.text) == (400, True)

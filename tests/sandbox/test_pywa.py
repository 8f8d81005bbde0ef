"""pywa was written against Meta, so it is an outside witness of the sandbox's shapes."""

import hashlib

import httpx
import pytest
from pywa import WhatsApp, errors, types
from pywa.types import templates

PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4000


@pytest.fixture
def wa(meta):
    with httpx.Client(trust_env=False) as session:
        client = WhatsApp(
            phone_id=meta.number,
            waba_id=meta.waba,
            token=meta.token,
            app_id="400000000000001",
            app_secret=meta.secret,
            session=session,
            server=None,
            verify_token="verify",
        )
        session.base_url = meta.graph_url
        yield client


def hand_over_webhooks(meta, wa):
    meta.control.wait_for_webhooks()
    for body, signature in meta.receiver.posts:
        assert wa.webhook_update_validator(body, signature) is None
        wa.webhook_update_handler(body)


def test_sends_every_type(meta, wa):
    to = meta.phone
    rows = [types.SectionRow(title="Básico", callback_data="p1")]
    sent = [
        wa.send_message(to, "Hola", reply_to_message_id=meta.first["wamid"]),
        wa.send_image(to, PNG, caption="Foto", mime_type="image/png"),
        wa.send_document(to, "https://example.com/a.pdf", filename="a.pdf"),
        wa.send_video(to, "https://example.com/a.mp4"),
        wa.send_voice(to, "https://example.com/a.ogg"),
        wa.send_sticker(to, "https://example.com/a.webp"),
        wa.send_location(to, 0, -78.47, name="Mitad del Mundo"),
        wa.send_contact(to, types.Contact(name=types.Contact.Name(formatted_name="Luis", first_name="Luis"))),
        wa.send_reaction(to, emoji="👍", message_id=meta.first["wamid"]),
        wa.send_message(to, "¿Sí?", buttons=[types.Button(title="Sí", callback_data="yes")]),
        wa.send_message(to, "Elige", buttons=types.SectionList("Planes", [types.Section("Todos", rows)])),
        wa.send_message(to, "Factura", buttons=types.URLButton("Abrir", "https://example.com/1")),
        wa.send_message(meta.first["user_id"], "Por tu id"),
    ]
    assert [message["id"] for message in meta.received()] == [message.id for message in sent]


def test_marks_read_and_types(meta, wa):
    wa.indicate_typing(meta.first["wamid"])
    chat = meta.control.chat(meta.number, phone=meta.phone)
    assert chat["typing"]
    assert chat["messages"][0]["read"]
    assert meta.control.log() == []


def test_uploads_downloads_and_deletes(wa):
    media = wa.upload_media(PNG, mime_type="image/png", filename="a.png")
    found = wa.get_media_url(media.id)
    assert found.sha256 == hashlib.sha256(PNG).hexdigest()
    assert wa.get_media_bytes(found.url) == PNG
    wa.delete_media(media.id)
    with pytest.raises(errors.WhatsAppError):
        wa.get_media_url(media.id)


def test_creates_a_template_hears_of_its_approval_and_sends_it(meta, wa):
    heard = []
    wa.on_template_status_update(lambda _, update: heard.append(update))
    header = templates.HeaderImage(example=PNG, mime_type="image/png")
    body = templates.BodyText("Hola {{nombre}}, tu pedido está listo.", nombre="Ana")
    button = templates.URLButton(text="Ver", url="https://example.com/o/{{1}}", example="A-1")
    language = templates.TemplateLanguage.SPANISH
    created = wa.create_template(
        templates.Template(
            name="listo",
            language=language,
            category=templates.TemplateCategory.UTILITY,
            parameter_format=templates.ParamFormat.NAMED,
            components=[header, body, templates.Buttons(buttons=[button])],
        )
    )
    assert created.status == templates.TemplateStatus.PENDING
    hand_over_webhooks(meta, wa)
    assert [(str(update.template_id), update.new_status) for update in heard] == [(created.id, "APPROVED")]
    assert wa.get_template(created.id).status == templates.TemplateStatus.APPROVED

    values = [
        header.params(image="https://example.com/a.png"),
        body.params(nombre="Begoña"),
        button.params(url_variable="A-17", index=0),
    ]
    wa.send_template(meta.phone, name="listo", language=language, params=values)
    shown = meta.received()[0]["content"]
    assert shown["body"] == "Hola Begoña, tu pedido está listo."
    assert shown["buttons"][0]["url"] == "https://example.com/o/A-17"


def test_pages_through_templates(meta, wa):
    meta.control.configure(template_page_size=3)
    first = wa.get_templates()
    # pywa 4.5's own `first.next()` raises a TypeError for templates, so the cursor is passed by hand.
    second = wa.get_templates(pagination=types.Pagination(after=first._cursors["after"]))
    assert len(first) == 3
    assert len(second) == 1
    assert first.total_count == 4


def test_reads_the_number(meta, wa):
    assert wa.get_business_phone_number().verified_name == "Tienda Andina"
    assert [number.id for number in wa.get_business_phone_numbers()] == [meta.number]


def test_raises_its_own_errors(meta, wa):
    meta.control.configure(window_error="answer")
    with pytest.raises(errors.ReEngagementMessage):
        wa.send_message("+593990000002", "Hola")
    meta.control.add_number(meta.number, access_token="another")
    with pytest.raises(errors.ExpiredAccessToken):
        wa.send_message(meta.phone, "Hola")


def test_parses_customers_messages(meta, wa):
    heard = []
    wa.on_message(lambda _, message: heard.append(message))
    media = meta.control.add_media(PNG, "image/png")
    meta.control.write(meta.number, phone=meta.phone, text="¿Qué tal? 👋")
    meta.control.write(meta.number, phone=meta.phone, message={"type": "image", "image": media})
    meta.control.wait_for_webhooks()
    hidden = meta.control.write(meta.number, name="Luz", username="luz", text="Sin teléfono")
    hand_over_webhooks(meta, wa)

    text, image, no_phone = heard
    assert text.text == "¿Qué tal? 👋"
    assert text.from_user.name == "Ana"
    assert text.from_user.wa_id == meta.phone[1:]
    assert image.image.get_bytes() == PNG
    assert no_phone.from_user.wa_id is None
    assert no_phone.from_user.bsuid == hidden["user_id"]


def test_parses_receipts(meta, wa):
    heard = []
    wa.on_message_status(lambda _, status: heard.append(status))
    # pywa reads only the first status of a batch, and cannot read a `failed`, which has no `contacts`.
    meta.control.configure(receipts=["delivered"])
    sent = wa.send_message(meta.phone, "Hola", tracker="out-42")
    hand_over_webhooks(meta, wa)

    (delivered,) = heard
    assert delivered.id == sent.id
    assert delivered.status == "delivered"
    assert delivered.tracker == "out-42"

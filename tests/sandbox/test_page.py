import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.once


@pytest.fixture
def page(chromium):
    return chromium.new_page(locale="es-EC")


def test_a_customer_chats_and_rehearses_faults(meta, page):
    crashes, phone = [], "+593990000007"
    page.on("pageerror", lambda error: crashes.append(error))
    page.goto(meta.url)
    expect(page.get_by_role("heading", name="Tienda Andina")).to_be_visible()
    chat = page.get_by_role("log")
    page.get_by_label("Teléfono").fill(phone)
    page.get_by_label("Mensaje").fill("Hola <img src=x>")
    page.get_by_role("button", name="Enviar").click()
    expect(chat).to_contain_text("Hola <img src=x>")

    meta.send_template("recordatorio_cita", "Ana", "lunes", to=phone)
    expect(chat.locator("strong")).to_have_text("lunes")
    chat.get_by_role("button", name="Confirmar").click()
    expect(chat.locator(".customer")).to_have_count(2)
    action = {"button": "Planes", "sections": [{"rows": [{"id": "p1", "title": "Básico"}]}]}
    meta.send("interactive", {"type": "list", "body": {"text": "Elige"}, "action": action}, to=phone)
    chat.get_by_text("Planes").click()
    chat.get_by_role("button", name="Básico").click()
    menu = chat.locator(".business").last
    menu.hover()
    menu.get_by_role("button", name="Reaccionar con 👍").click()
    page.locator("#file").set_input_files({"name": "a.pdf", "mimeType": "application/pdf", "buffer": b"%PDF"})
    page.get_by_role("button", name="Compartir una ubicación").click()
    page.get_by_role("button", name="Compartir", exact=True).click()
    expect(chat).to_contain_text("Plaza Grande")

    meta.control.wait_for_webhooks()
    messages = meta.receiver.items("messages")
    assert {message["from"] for message in messages} == {phone[1:]}
    _, tap, row, reaction, document, location = messages
    assert tap["button"]["text"] == "Confirmar"
    assert tap["context"]["id"] == meta.control.log()[0]["wamid"]
    assert row["interactive"]["list_reply"]["id"] == "p1"
    assert reaction["reaction"]["emoji"] == "👍"
    assert document["document"]["mime_type"] == "application/pdf"
    assert location["location"]["latitude"] == -0.2202

    page.get_by_role("button", name="Añadir fallo").click()
    page.get_by_role("button", name="Adelantar 25 horas").click()
    expect(page.get_by_text("Cerrada: solo")).to_be_visible()
    meta.send(to=phone)
    meta.send(to=phone)
    assert meta.outcomes()[2:] == [("refused", 131026), ("failed", 131047)]
    assert crashes == []

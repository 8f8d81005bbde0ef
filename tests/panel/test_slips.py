"""No single slip reaches a customer or closes a chat. In Chromium."""

import pytest
from playwright.sync_api import expect

from conversations.models import Conversation, Notification, SavedReply
from tests.panel.browser import both_sizes
from tests.panel.support import queue

pytestmark = pytest.mark.once


def resolved_names():
    return list(Conversation.objects.exclude(resolved_at=None).values_list("customer__name", flat=True))


def test_typing_writes_the_reply_wherever_the_focus_is(sit, shop):
    ana, *_ = queue(shop, "Ana", "Beto", "Carla")
    screen = sit(conversation=ana)
    keys = screen.page.keyboard
    screen.button("Tomar").click()
    expect(screen.button("Devolver")).to_be_visible()
    screen.thread.click()
    keys.type("hola, el pedido")
    expect(screen.box).to_have_value("hola, el pedido")

    held = screen.hold("**/pane/*", times=1)
    keys.press("Alt+ArrowDown")
    keys.type("el ")
    screen.until(lambda: held)[0].continue_()
    screen.shows("Beto")
    keys.type("envío")
    expect(screen.box).to_have_value("el envío")
    ana.refresh_from_db()
    assert (ana.assignee, resolved_names(), Notification.objects.count()) == (screen.actor.user, [], 0)


@pytest.mark.parametrize("gap", [60, 450])
def test_a_double_click_acts_once_and_resolve_can_be_undone(sit, shop, gap):
    ana, *_ = queue(shop, "Ana", "Beto", "Carla")
    screen = sit(conversation=ana)

    def click_twice(name):
        screen.button(name).hover()
        for _ in range(2):
            screen.page.mouse.down()
            screen.page.mouse.up()
            screen.page.wait_for_timeout(gap)

    click_twice("Tomar")
    expect(screen.button("Devolver")).to_be_visible()
    click_twice("Resolver")
    screen.shows("Beto")
    assert resolved_names() == ["Ana"]
    assert not ana.messages.filter(payload__action="hand_back").exists()

    screen.button("Deshacer").click()
    screen.shows("Ana")
    ana.refresh_from_db()
    assert ana.awaiting_since and ana.human_until and resolved_names() == []


@both_sizes
def test_a_resolved_conversation_can_be_reopened(sit, shop, size):
    screen = sit(size, conversation=queue(shop, "Ana")[0])
    for name in ("Tomar", "Resolver"):
        box = screen.button(name).bounding_box()
        assert not screen.is_phone or (box["width"] > 100 and box["height"] >= 44)
    header = screen.page.locator("#talk-header").bounding_box()
    screen.button("Resolver").click()
    assert screen.toast("Resuelta: Ana.").bounding_box()["y"] >= header["y"] + header["height"]
    screen.view("Resueltas")
    screen.open("Ana")
    screen.check_looks()
    screen.button("Reabrir").click()
    expect(screen.thread).to_contain_text("Lucía reabrió la conversación")
    assert Conversation.objects.get().awaiting_since


def test_a_note_stays_a_note(sit, shop):
    ana, _ = queue(shop, "Ana", "Beto")
    screen = sit(conversation=ana)
    note = screen.page.get_by_role("textbox", name="Nota privada")
    screen.button("Nota privada").click()
    note.fill("Debe dos")
    note.evaluate("""box => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File(["hola"], "deuda.txt"));
        box.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }""")
    expect(screen.toast("Una nota privada no lleva archivos")).to_be_visible()
    screen.open("Beto")
    screen.open("Ana")
    expect(note).to_be_focused()
    screen.page.reload()
    expect(note).to_have_value("Debe dos")
    screen.page.keyboard.type(" facturas")
    screen.page.keyboard.press("Enter")
    expect(screen.page.locator("#page .note")).to_contain_text("Debe dos facturas")
    assert not Notification.objects.exists()


def test_a_place_is_shown_before_it_is_sent(sit, shop):
    screen = sit(conversation=shop.write())
    page, dialog = screen.page, screen.page.get_by_role("dialog")
    screen.button("Enviar una ubicación").click()
    page.get_by_label("Coordenadas").fill("Calle 10, 45")
    expect(dialog).to_contain_text("como -0.1807")
    page.keyboard.press("Enter")
    page.get_by_label("Coordenadas").fill("1.5, 2.5")
    expect(dialog).to_contain_text("1.50000° norte")

    held = screen.hold("**/choose-place/", times=1)
    page.get_by_label("Coordenadas").fill("-0,18, -78,46")
    page.keyboard.press("Enter")
    screen.until(lambda: held)[0].continue_()
    expect(dialog).to_contain_text("0.18000° sur, 78.46000° oeste")
    screen.check_looks()
    page.keyboard.press("Enter")
    assert [sent["location"] for sent in screen.delivered(1)] == [{"latitude": -0.18, "longitude": -78.46}]


def test_a_slash_in_a_sentence_is_only_a_slash(sit, shop):
    SavedReply.objects.create(tenant=shop.tenant, shortcut="hola", text="¡Hola!")
    screen = sit(conversation=shop.write())
    keys = screen.page.keyboard
    keys.type("cuesta $ 20 /h")
    keys.press("Enter")
    assert screen.texts(1) == ["cuesta $ 20 /h"]
    keys.type("Ana /h")
    keys.press("ArrowDown")
    keys.press("Enter")
    expect(screen.box).to_have_value("Ana ¡Hola!")


def test_what_is_typed_for_a_chat_that_fails_to_open_goes_to_no_one_else(sit, shop):
    ana, _ = queue(shop, "Ana", "Beto")
    screen = sit(conversation=ana)
    keys, held = screen.page.keyboard, screen.hold("**/pane/*", times=1)
    screen.rows.last.get_by_role("link").click()
    keys.type("Son $5")
    keys.press("Backspace")
    keys.type("40")
    screen.until(lambda: held)[0].abort()
    expect(screen.toast("El servidor no respondió")).to_be_visible()
    expect(screen.box).to_have_count(0)
    screen.open("Beto")
    expect(screen.box).to_have_value("Son $40")


def test_a_slow_resolve_does_not_change_chat_under_someone_who_is_writing(sit, shop):
    screen = sit(conversation=queue(shop, "Ana", "Beto")[0])
    keys, held = screen.page.keyboard, screen.hold("**/resolve/", times=1)
    screen.button("Resolver").click()
    keys.type("Su clave ")
    screen.until(lambda: held)[0].continue_()
    expect(screen.button("Reabrir")).to_be_visible()
    screen.page.locator(".details").get_by_label("Asignar a").focus()
    keys.type("Lucía")
    expect(screen.box).to_have_value("Su clave Lucía")
    assert not Conversation.objects.exclude(assignee=None).exists()

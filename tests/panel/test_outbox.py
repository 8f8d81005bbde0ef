"""Nothing that staff write is lost or doubled, whatever happens to its request. In Chromium."""

import pytest
from playwright.sync_api import expect

from conversations.models import Message, Notification
from tests.panel.browser import both_sizes
from tests.panel.support import FILES, phone

pytestmark = pytest.mark.once


def write(screen, text):
    screen.box.fill(text)
    screen.send()


def cut_the_response(route):
    route.fetch()
    route.abort()


def test_a_stalled_request_holds_only_its_own_chat_and_survives_a_reload(sit, shop):
    ana, _ = shop.write(name="Ana"), shop.write(phone=phone(1), name="Beto")
    screen = sit(conversation=ana)
    screen.hold("**/send/", times=1)
    for text in "12":
        write(screen, text)
    expect(screen.page.locator(".unsent")).to_have_text(
        ["1 Enviando…", "2 Espera al mensaje anterior. Editar Descartar"]
    )
    screen.open("Beto")
    write(screen, "3")
    assert screen.texts(1) == ["3"]
    screen.page.reload()
    assert screen.texts(3) == ["3", "1", "2"]
    screen.until(lambda: not screen.page.evaluate("Object.keys(localStorage).length"))


@both_sizes
def test_a_request_that_times_out_says_so_and_later_waits_for_its_author(sit, shop, size):
    ana, _ = shop.write(name="Ana"), shop.write(phone=phone(1), name="Beto")
    screen = sit(size)
    page = screen.page
    page.clock.install()
    page.goto(f"/c/{ana.id}/")
    page.evaluate("""() => {
        const timeout = AbortSignal.timeout.bind(AbortSignal);
        AbortSignal.timeout = (milliseconds) => timeout(milliseconds / 10);
    }""")
    screen.hold("**/send/")
    write(screen, "Le devolvemos $40")
    expect(screen.thread).to_contain_text("El servidor no lo ha confirmado.")
    screen.check_looks()
    screen.button("Resolver").click()
    expect(screen.toast("Primero envía o descarta")).to_be_visible()

    page.clock.fast_forward("06:00")
    screen.open("Beto")
    page.unroute("**/send/")
    page.reload()
    page.locator("#unsent").get_by_role("link", name="Ana").click()
    screen.shows("Ana")
    assert not Notification.objects.exists()
    screen.button("Reintentar").dblclick()
    assert screen.texts(1) == ["Le devolvemos $40"]
    expect(page.locator(".unsent")).to_have_count(0)


@pytest.mark.parametrize(("mode", "action"), [("Responder", "send"), ("Nota privada", "note")])
def test_a_cut_response_doubles_nothing(sit, shop, mode, action):
    screen = sit(conversation=shop.write())
    keys = screen.page.keyboard
    screen.button(mode).click()
    screen.page.route(f"**/{action}/", cut_the_response, times=1)
    for text in ("Le devolvemos $40", "Algo más?"):
        keys.type(text)
        keys.press("Enter")
    expect(screen.page.locator("#page .words")).to_have_text(["Hola", "Le devolvemos $40", "Algo más?"])
    expect(screen.page.locator(".unsent")).to_have_count(0)


def test_two_tabs_share_the_outbox_and_send_each_entry_once(sit, shop):
    conversation = shop.write()
    first = sit(conversation=conversation)
    second = sit(conversation=conversation, beside=first)
    held = first.hold("**/send/", times=1)
    for text in "123":
        write(first, text)
    assert second.texts(3) == ["1", "2", "3"]
    held[0].continue_()
    for screen in (first, second):
        expect(screen.thread.locator(".words")).to_have_text(["Hola", "1", "2", "3"])
    assert Notification.objects.count() == 3


def test_a_refused_reply_says_why_holds_the_next_and_can_be_mended(sit, shop):
    screen = sit(conversation=shop.write())
    write(screen, "a" * 4200)
    write(screen, "Segundo")
    expect(screen.thread).to_contain_text("“Tu respuesta” tiene 4200 caracteres")
    assert not Notification.objects.exists()
    screen.button("Editar").first.click()
    expect(screen.box).to_have_value("a" * 4200)
    assert screen.texts(1) == ["Segundo"]


def test_resolve_waits_for_the_reply_before_it(sit, shop):
    conversation = shop.write()
    screen = sit(conversation=conversation)
    held = screen.hold("**/send/", times=1)
    write(screen, "Listo")
    screen.button("Resolver").click()
    screen.until(lambda: held)[0].continue_()
    expect(screen.toast("Resuelta")).to_be_visible()
    conversation.refresh_from_db()
    assert conversation.resolved_at and screen.texts(1) == ["Listo"]


def test_a_stalled_upload_blocks_no_text_and_can_be_removed(sit, shop):
    screen = sit(conversation=shop.write())
    screen.hold("**/upload/")
    screen.page.locator("#files").set_input_files(FILES / "proforma.pdf")
    write(screen, "Ya te lo envío")
    assert screen.texts(1) == ["Ya te lo envío"]
    screen.button("Quitar proforma.pdf").click()
    expect(screen.page.locator(".attached")).to_have_count(0)


def test_a_closed_window_takes_one_template_for_files_and_text_and_cancel_keeps_them(sit, shop):
    screen = sit(conversation=shop.write(name="Rosa", hours_ago=60))
    page, ready = screen.page, screen.page.locator(".attached:not(:has(.spinner))")
    page.locator("#files").set_input_files([FILES / "torn-bag.jpg", FILES / "proforma.pdf"])
    expect(ready).to_have_count(2)
    write(screen, "Aquí va")
    expect(page.get_by_role("dialog").locator(".is-held")).to_have_count(2)
    page.keyboard.press("Escape")
    expect(screen.box).to_have_value("Aquí va")
    expect(ready).to_have_count(2)

    screen.send()
    expect(page.get_by_role("dialog")).to_be_visible()
    page.reload()
    screen.button("Elegir una plantilla").click()
    screen.button("Enviar plantilla").click()
    assert screen.texts(1) == ["template"]
    shop.write("Dime")
    assert screen.texts(3) == ["template", "image", "document"]
    assert Message.objects.filter(payload__caption="Aquí va").exists()


def test_retry_offers_a_template_when_meta_says_that_the_window_is_closed(sit, shop):
    screen = sit(conversation=shop.write(name="Rosa"))
    shop.meta.add_fault("failed_receipt", code=131047)
    write(screen, "Ya salió")
    screen.until(lambda: shop.world.work() or Notification.objects.filter(status="failed").exists())
    screen.button("Reintentar").click()
    screen.button("Enviar plantilla").dblclick()
    assert screen.texts(1) == ["template"]
    shop.write("Dime")
    assert screen.texts(2) == ["template", "Ya salió"]


def test_a_proxys_error_page_deletes_nothing(sit, shop):
    screen = sit(conversation=shop.write(name="Ana"))
    screen.page.route("**/c/**", lambda route: route.fulfill(status=404, content_type="text/html", body="?"))
    write(screen, "Uno")
    screen.box.fill("Dos")
    screen.rows.get_by_role("link").click()
    expect(screen.toast("en el servidor")).to_be_visible()
    screen.page.unroute("**/c/**")
    screen.open("Ana")
    expect(screen.box).to_have_value("Dos")
    assert screen.texts(1) == ["Uno"]

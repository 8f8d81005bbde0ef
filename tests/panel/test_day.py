"""A support team's day in Chromium, at a desk and on a phone. Any console error fails the test."""

import re
import time
from datetime import timedelta

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from conversations import clock
from conversations.models import Conversation, Notification, SavedReply
from conversations.services.inbox import actions
from tests.factories import PASSWORD
from tests.panel.browser import arrive, both_sizes
from tests.panel.support import FILES, HOSTILE, media, phone
from tests.support.stack import eventually
from tests.support.world import ANA, incoming

pytestmark = pytest.mark.once


@both_sizes
def test_morning_queue(sit, shop, size):
    SavedReply.objects.create(
        tenant=shop.tenant, shortcut="envíos", text="Hola {name}, enviamos en *24 horas*."
    )
    now = time.time()
    arrive(shop, *(incoming(HOSTILE, phone=phone(n), at=now - 60 * n) for n in range(58)))
    first = shop.write("¿Envían a Loja?", name="Ana Mora", hours_ago=5)
    second = shop.write("Sigo esperando", phone=phone(99), name="<i>Beto</i>" + "o" * 80, hours_ago=4)
    arrive(shop, *(incoming(f"Mensaje {n}", phone=phone(99), at=now - 3600 + n) for n in range(60)))
    screen = sit(size)
    page, keys = screen.page, screen.page.keyboard

    expect(page).to_have_title(re.compile(r"^\(60\) Bandeja"))
    expect(screen.rows.first).to_contain_text(re.compile(r"Ana Mora.*1[89] h \d+ min", re.S))
    screen.rows.last.scroll_into_view_if_needed()
    expect(screen.rows).to_have_count(60)

    keys.press("Alt+ArrowDown")
    screen.shows("Ana Mora")
    expect(screen.thread).to_contain_text(
        time.strftime("%H:%M", time.gmtime(first.last_customer_at.timestamp() - 5 * 3600))
    )
    keys.press("Alt+Shift+T")
    expect(screen.thread).to_contain_text("Lucía tomó la conversación")
    expect(screen.rows.first).to_contain_text("Lucía")
    keys.type("/envio")
    keys.press("Enter")
    expect(screen.box).to_have_value("Hola Ana, enviamos en *24 horas*.")
    screen.send()
    assert screen.delivered(1)[0]["text"]["body"] == "Hola Ana, enviamos en *24 horas*."
    expect(screen.thread.get_by_role("img", name="Leído")).to_be_visible()
    expect(screen.thread.locator("strong")).to_have_text("24 horas")
    keys.press("Alt+ArrowDown")
    screen.shows("<i>Beto</i>")

    keys.type("Medio escrito")
    read = screen.thread.get_by_text("Mensaje 20", exact=True)
    read.scroll_into_view_if_needed()
    place = read.bounding_box()
    arrive(shop, incoming(HOSTILE, phone=second.customer.phone))
    expect(screen.thread).to_contain_text(HOSTILE)
    assert read.bounding_box() == place
    expect(screen.box).to_be_focused()
    expect(screen.box).to_have_value("Medio escrito")
    screen.button("Últimos mensajes").click()
    expect(screen.thread.get_by_text("<b>hola</b>")).to_be_in_viewport()
    screen.check_looks()

    page.reload()
    expect(screen.box).to_have_value("Medio escrito")
    keys.press("Alt+Shift+E")
    expect(page.locator(".view.resolved")).to_contain_text("1")
    expect(screen.rows.first).to_be_visible() if screen.is_phone else screen.shows("100 0057")


@both_sizes
def test_fridays_customer(sit, shop, size):
    screen = sit(size, conversation=shop.write("¿Y mi factura?", name="Rosa Q.", hours_ago=60))
    answer, dialog = "Aquí va:\n" + HOSTILE, screen.page.get_by_role("dialog")
    screen.box.fill(answer)
    screen.send()
    expect(dialog).to_contain_text(
        re.compile(r"Sale ahora.*Hola Rosa,.*Espera al cliente.*<b>hola</b>", re.S)
    )
    dialog.get_by_label("Plantilla").select_option(label="pedido_enviado (es)")
    dialog.get_by_label("Valor para [2]").fill("A-17")
    expect(dialog).to_contain_text("Hola Rosa, tu pedido A-17 ya está")
    screen.check_looks()
    screen.button("Enviar plantilla").dblclick()

    expect(screen.thread).to_contain_text("Esperando al cliente")
    expect(screen.box).to_have_value("")
    assert [sent["type"] for sent in screen.delivered(1)] == ["template"]
    shop.write("Gracias")
    shop.write("¿Hola?")
    assert [sent.get("text", {}).get("body") for sent in screen.delivered(2)] == [None, answer]
    expect(screen.thread).not_to_contain_text("Esperando al cliente")
    expect(screen.page.locator(".talk-title")).to_contain_text(re.compile(r"cierra en 2[34]:\d\d:\d\d"))


@both_sizes
def test_a_voice_note_and_a_receipt(sit, shop, size):
    stranger = {"phone": None, "user_id": "EC.1000000000000001", "name": "Sin Teléfono"}
    for kind in ("audio", "image", "image", "image"):
        conversation = shop.write(message=media(shop, kind), **stranger)
    screen = sit(size)
    shop.meta.add_fault("media_expired", count=None)  # From here on only our own copies can be shown.
    expect(screen.rows).to_have_count(1)
    screen.open("Sin Teléfono")
    pictures, audio = screen.thread.get_by_role("img", name="Foto"), screen.thread.locator("audio")
    eventually(lambda: pictures.evaluate_all("all => all.map(picture => picture.naturalWidth)") == [640] * 3)

    audio.evaluate("audio => { audio.playbackRate = 0.1; window.playing = audio; return audio.play() }")
    target = conversation.messages.latest("position").wamid
    shop.write(message={"type": "reaction", "reaction": {"message_id": target, "emoji": "👍"}}, **stranger)
    shop.world.work()
    expect(screen.thread.locator(".reactions")).to_have_text("👍")
    eventually(lambda: audio.evaluate("audio => audio.currentTime > 0"))
    assert audio.evaluate("audio => audio === window.playing && !audio.paused")
    screen.check_looks()
    pictures.last.click()
    expect(screen.page.get_by_role("dialog").get_by_role("img")).to_be_visible()


@both_sizes
def test_two_people_on_one_chat(sit, shop, size):
    conversation = shop.write(HOSTILE, name="Begoña Muñoz")
    shop.write("Otro tema", phone="+593987654321", name="Carlos")
    first, second = sit(conversation=conversation), sit(size, name="Mateo")
    for typed, name in (("099 000", "Muñoz"), ("otro TEMA", "Carlos"), ("munoz", "Muñoz")):
        second.page.get_by_role("searchbox").fill(typed)
        expect(second.rows).to_have_text([re.compile(name)])
    second.open("Muñoz")

    first.box.fill("Ya le contesto")
    eventually(conversation.typing.exists)
    shop.world.work()
    warning = second.page.get_by_text("Lucía está escribiendo")
    expect(warning).to_be_visible()
    second.button("Nota privada").click()
    second.page.get_by_role("textbox", name="Nota privada").fill("Es clienta frecuente")
    second.check_looks()
    second.button("Guardar nota").click()
    expect(second.thread).to_contain_text("Es clienta frecuente")

    first.button("Enviar").dblclick()
    assert [sent["text"]["body"] for sent in first.delivered(1)] == ["Ya le contesto"]
    expect(first.thread).to_contain_text("Es clienta frecuente")
    eventually(lambda: not conversation.typing.exists())
    shop.world.work()
    expect(warning).to_be_hidden()
    assert Notification.objects.count() == 1


@both_sizes
def test_lunch_cover(sit, shop, size):
    absent = shop.add_staff(name="Mateo")
    theirs = [shop.write(phone=phone(n), name=f"Cliente {n}") for n in range(3)]
    for conversation in theirs:
        actions.assign(absent, conversation.id, absent.user.pk)
    shop.write("Sigo aquí", phone=phone(7), name="Casi Cerrada", hours_ago=23)
    shop.meta.add_fault("failed_receipt", code=131026)
    shop.reply(shop.write(name="Con Fallo"))
    screen = sit(size)
    page = screen.page

    for name in ("Por atender 5", "Sin asignar 2", "Por cerrar 1", "Con fallos 1"):
        expect(page.get_by_role("radio", name=name)).to_be_visible()
    screen.view("Con fallos")
    screen.open("Con Fallo")
    expect(screen.thread).to_contain_text("El cliente no tiene WhatsApp")
    screen.button("Reintentar").click()
    assert len(screen.delivered(1)) == 1
    expect(screen.thread.get_by_role("img", name="Leído")).to_be_visible()

    screen.to_list()
    screen.button("Filtros").click()
    page.get_by_label("Abiertas con").select_option(label="Mateo")
    expect(screen.rows).to_have_count(3)
    page.get_by_label("Seleccionar a Cliente 0").check()
    page.get_by_label("Todas las de esta lista").check()
    screen.check_looks()
    screen.button("Asignar").click()
    expect(page.get_by_role("dialog")).to_contain_text("¿Asignar 3 conversaciones a Lucía?")
    page.get_by_role("dialog").get_by_role("button", name="Asignar").click()
    expect(page.get_by_text("3 conversaciones reasignadas.")).to_be_visible()
    assert set(Conversation.objects.filter(assignee=screen.actor.user)) >= set(theirs)


def test_files_quotes_places_and_later(sit, shop):
    screen = sit(conversation=shop.write("¿Dónde están?"))
    page = screen.page
    screen.thread.get_by_text("¿Dónde están?").hover()
    screen.button("Citar en mi respuesta").click()
    page.locator("#files").set_input_files([FILES / "proforma.pdf", FILES / "torn-bag.jpg"])
    expect(page.locator(".attached:not(:has(.spinner))")).to_have_count(2)
    screen.box.fill("Mira")
    screen.send()
    document, image = screen.delivered(2)
    assert (document["document"]["filename"], image["image"]["caption"]) == ("proforma.pdf", "Mira")
    assert ("context" in document, "context" in image) == (True, False)

    screen.box.evaluate("""box => {
        const [clipboardData, dataTransfer] = [new DataTransfer(), new DataTransfer()];
        clipboardData.items.add(new File(["hola"], "pegado.txt"));
        dataTransfer.items.add(new File(["hola"], "soltado.txt"));
        box.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
        box.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }""")
    screen.button("Quitar pegado.txt").click()
    screen.button("Quitar soltado.txt").click()

    screen.button("Enviar una ubicación").click()
    page.get_by_label("Coordenadas").fill("-0.2034, -78.4852")
    expect(page.get_by_role("dialog")).to_contain_text("0.20340° sur, 78.48520° oeste")
    page.keyboard.press("Enter")
    assert screen.delivered(3)[2]["location"] == {"latitude": -0.2034, "longitude": -78.4852}

    screen.box.fill("¿Llegaste bien?")
    screen.button("Enviar más tarde").click()
    page.get_by_label("Fecha y hora").fill(time.strftime("%Y-%m-%dT%H:%M", time.gmtime()))  # In five hours
    screen.button("Programar").click()
    screen.thread.get_by_role("button", name="Cancelar").click()
    screen.button("Copiar a mi respuesta").click()
    expect(screen.box).to_have_value("¿Llegaste bien?")

    page.get_by_label("Agregar etiqueta").fill("VIP")
    page.keyboard.press("Enter")
    expect(screen.button("Quitar la etiqueta VIP")).to_be_visible()
    page.locator(".details").get_by_label("Asignar a").select_option("")
    expect(screen.thread).to_contain_text("Lucía la dejó sin asignar")

    screen.button("Nueva conversación").click()
    page.get_by_label("Teléfono del cliente").fill("099 100 0042")
    page.get_by_label("Valor para [1]").fill("Pedro")
    screen.button("Enviar plantilla").click()
    screen.shows("+593 99 100 0042")
    expect(screen.thread).to_contain_text("Hola Pedro")


def test_a_lost_connection_and_an_ended_session_lose_nothing(sit, shop):
    screen = sit(conversation=shop.write())
    page = screen.page

    page.context.set_offline(True)
    expect(page.get_by_text("Reconectando")).to_be_visible()
    arrive(shop, incoming("Mientras tanto", phone=ANA))
    page.context.set_offline(False)
    expect(screen.thread).to_contain_text("Mientras tanto")

    screen.box.fill("Sin terminar")
    Session.objects.all().delete()
    page.get_by_role("link", name="Volver a iniciar sesión").click()
    page.locator("[name=login]").fill(screen.actor.user.email)
    page.locator("[name=password]").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(screen.box).to_have_value("Sin terminar")


def test_signing_out_deletes_ones_own_drafts_after_asking(sit, shop):
    screen = sit(conversation=shop.write())
    page = screen.page
    page.evaluate("localStorage.setItem('draft:tenant:colleague:chat', '{}')")
    screen.box.fill("Su cédula es 17")
    screen.button("Cuenta").click()
    screen.button("Cerrar sesión").click()  # Playwright answers no.
    page.reload()
    expect(screen.box).to_have_value("Su cédula es 17")

    page.on("dialog", lambda question: question.accept())
    page.goto("/accounts/logout/")
    page.locator("main button").click()
    page.wait_for_url("**/accounts/login/")
    assert page.evaluate("Object.keys(localStorage)") == ["draft:tenant:colleague:chat"]


def test_a_waiting_customer_sounds_and_shows_a_notice(sit, shop):
    screen = sit()
    page = screen.page
    page.evaluate("""() => {
        window.told = [];
        document.hasFocus = () => false;
        window.Notification = class extends EventTarget {
            static requestPermission = async () => "granted";
            constructor(title, { body }) { super(); told.push(`${title}: ${body}`) }
        };
    }""")
    screen.button("Avisos y atajos").click()
    page.get_by_label("Reproducir un sonido").check()
    page.get_by_label("Mostrar avisos de escritorio").check()
    page.evaluate(
        "() => { OscillatorNode.prototype.start = OscillatorNode.prototype.stop = () => told.push('tone') }"
    )
    shop.write("¿Hay alguien?", name="Ana")
    shop.world.work()
    expect(page).to_have_title(re.compile(r"^\(1\) "))
    assert set(page.evaluate("told")) == {"tone", "Ana: ¿Hay alguien?"}


def test_an_open_thread_shows_that_a_hold_has_run_out(sit, shop):
    conversation = shop.write()
    screen = sit(conversation=conversation)
    Conversation.objects.update(human_until=clock.now() + timedelta(seconds=6))
    screen.page.reload()
    expect(screen.page.locator("#hold")).to_have_count(1)
    expect(screen.page.locator("#hold")).to_have_count(0)

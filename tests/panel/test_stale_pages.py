"""A page acts only on what it showed, and does not go stale without saying so. In Chromium."""

import re
import time
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from conversations import clock
from conversations.models import Conversation, Label, Notification
from conversations.services.inbox import actions, labels
from conversations.services.sending import resending
from tests.factories import MembershipFactory
from tests.panel.browser import arrive
from tests.panel.support import phone
from tests.support.api import Api
from tests.support.commands import run
from tests.support.world import ANA, incoming

pytestmark = pytest.mark.once


def long_thread(shop, count):
    now = time.time()
    arrive(shop, *(incoming(f"Mensaje {n}.", at=now - count + n) for n in range(count)))


def open_count():
    return Conversation.objects.filter(resolved_at=None).count()


def test_resolve_does_not_close_over_a_message_that_is_not_drawn_yet(sit, shop):
    conversation = shop.write("Gracias", name="Ana")
    screen = sit(conversation=conversation)
    screen.hold("**/live/**")
    shop.write("espere, me cobraron doble", name="Ana")
    screen.button("Resolver").click()
    expect(screen.toast("El cliente acaba de escribir")).to_be_visible()
    expect(screen.thread).to_contain_text("espere, me cobraron doble")
    assert open_count() == 1
    screen.button("Resolver").click()
    screen.until(lambda: open_count() == 0)


def test_bulk_resolve_states_its_count_spares_who_writes_and_can_be_undone(sit, shop):
    arrive(shop, *(incoming(phone=phone(n)) for n in range(45)))
    screen = sit()
    page, dialog = screen.page, screen.page.get_by_role("dialog")
    screen.rows.first.get_by_role("checkbox").check()
    page.get_by_label("Todas las de esta lista").check()
    screen.button("Resolver").click()
    expect(dialog).to_contain_text("¿Resolver 45 conversaciones?")
    screen.check_looks()
    arrive(shop, incoming("espere", phone=phone(3)), incoming(phone=phone(99)))
    dialog.get_by_role("button", name="Resolver").dblclick()
    expect(screen.toast("44 conversaciones resueltas. 1 había cambiado")).to_be_visible()
    screen.button("Deshacer").click()
    expect(page.get_by_role("radio", name="Por atender 46")).to_be_visible()


def test_escape_clears_the_search_and_its_rows_together(sit, shop):
    arrive(shop, *(incoming(f"Pedido {n}", phone=phone(n)) for n in range(10)), incoming("factura"))
    screen = sit()
    screen.page.keyboard.type("factura")
    expect(screen.rows).to_have_count(1)
    arrive(shop, incoming("Otra factura", phone=phone(1)))
    expect(screen.rows).to_have_count(2)
    screen.rows.first.get_by_role("checkbox").check()
    screen.page.get_by_role("searchbox").press("Escape")
    expect(screen.rows).to_have_count(11)
    expect(screen.page.locator("#many")).to_be_hidden()


def test_two_tabs_show_two_companies(sit, shop, other_shop):
    shop.write(name="Ana")
    other_shop.write(name="Beto")
    first = sit()
    MembershipFactory(tenant=other_shop.tenant, user=first.actor.user)
    first.rows.get_by_role("checkbox").check()
    first.page.get_by_label("Todas las de esta lista").check()
    first.button("Resolver").click()

    second = sit(beside=first)
    second.button("Cuenta").click()
    second.page.get_by_role("link", name=other_shop.tenant.name).click()
    expect(second.rows).to_contain_text("Beto")
    first.page.get_by_role("dialog").get_by_role("button", name="Resolver").click()
    expect(first.rows).to_have_count(0)
    assert Conversation.objects.get(resolved_at=None).tenant == other_shop.tenant
    arrive(shop, incoming("Sigo aquí"))
    expect(first.rows).to_contain_text("Sigo aquí")
    expect(second.rows).to_contain_text("Beto")


def test_changing_the_number_sends_the_template_that_is_previewed(sit, world, shop):
    second = world.add_shop(tenant=shop.tenant, display_phone_number="+593 2 000 0002")
    second.set_templates(
        {
            "name": "soporte",
            "language": "es",
            "category": "UTILITY",
            "components": [{"type": "BODY", "text": "Soporte"}],
        },
        {
            "name": "oferta",
            "language": "es",
            "category": "MARKETING",
            "components": [{"type": "BODY", "text": "Oferta"}],
        },
    )
    screen = sit()
    dialog = screen.page.get_by_role("dialog")
    screen.button("Nueva conversación").click()
    dialog.get_by_label("Teléfono del cliente").fill("099 100 0042")
    dialog.get_by_label("Enviar desde").select_option(str(second.account.id))
    expect(dialog.locator(".bubble")).to_have_text("Soporte")
    expect(dialog.get_by_label("Plantilla")).to_have_value(str(second.template("soporte").id))
    screen.button("Enviar plantilla").dblclick()
    screen.shows("100 0042")
    world.work()
    assert [sent["template"]["name"] for sent in second.delivered()] == ["soporte"]


def test_older_messages_update_too(sit, shop):
    secret = incoming("Mi clave es 1234", at=time.time() - 600)
    arrive(shop, secret)
    conversation = Conversation.objects.get()
    Api(shop.key).reply(conversation, text="Luego", send_at=(clock.now() + timedelta(hours=1)).isoformat())
    arrive(shop, *(incoming(f"Mensaje {n}") for n in range(60)))
    actions.resolve(shop.agent, conversation.id)
    screen = sit(conversation=conversation)
    expect(screen.thread).not_to_contain_text("1234")
    screen.thread.evaluate("thread => thread.scrollTop = 0")
    expect(screen.thread).to_contain_text(re.compile("Mi clave es 1234.*Programado", re.S))
    expect(screen.thread.get_by_text("Mensaje 22", exact=True)).to_be_in_viewport()
    resending.cancel(shop.agent, Notification.objects.get(status="scheduled").pk)
    arrive(shop, incoming(type="revoke", revoke={"original_message_id": secret["id"]}))
    expect(screen.thread).to_contain_text("Cancelado")
    expect(screen.thread).not_to_contain_text("1234")


def test_search_opens_a_match_however_far_back_it_is(sit, shop):
    arrive(shop, incoming("Número de póliza 77", at=time.time() - 3000))
    long_thread(shop, 1100)
    screen = sit()
    screen.page.get_by_role("searchbox").fill("poliza")
    screen.rows.filter(has_text="póliza").get_by_role("link").click()
    expect(screen.thread.get_by_text("Número de póliza 77")).to_be_in_viewport()
    screen.thread.evaluate("thread => thread.scrollTop = thread.scrollHeight")
    expect(screen.thread).to_contain_text("Mensaje 230.")
    expect(screen.thread.get_by_text("Mensaje 198.")).to_be_in_viewport()
    screen.button("Últimos mensajes").click()
    expect(screen.thread.get_by_text("Mensaje 1099.")).to_be_in_viewport()


def test_a_chat_that_is_merged_while_open_goes_on_with_its_draft(sit, shop):
    arrive(shop, incoming("Por teléfono"))
    kept = Conversation.objects.get()
    screen = sit(conversation=shop.write("Sin teléfono", phone=None, user_id="EC.1"))
    screen.box.fill("Medio escrito")
    arrive(shop, incoming("Soy la misma", user_id="EC.1"))
    expect(screen.thread).to_contain_text(re.compile("Por teléfono.*Sin teléfono.*Soy la misma", re.S))
    expect(screen.page).to_have_url(re.compile(str(kept.id)))
    expect(screen.box).to_have_value("Medio escrito")
    expect(screen.box).to_be_focused()


def test_an_erased_chat_leaves_the_screen_and_the_browser(sit, shop):
    screen = sit(conversation=shop.write("Mi cédula es 17"))
    screen.box.fill("Su cédula es 17")
    run("erase_customer", "--tenant", shop.tenant.slug, "--phone", ANA, "--yes")
    shop.world.work()
    expect(screen.toast("ya no existe")).to_be_visible()
    expect(screen.page.locator("body")).not_to_contain_text("cédula")
    assert screen.page.evaluate("Object.keys(localStorage)") == []


def test_the_list_agrees_with_its_filters_after_back_a_cut_and_a_deleted_label(sit, shop):
    ana, _ = shop.write(name="Ana"), shop.write(phone=phone(1), name="Beto")
    screen = sit()
    page, search = screen.page, screen.page.get_by_role("searchbox")
    screen.open("Ana")
    search.fill("beto")
    expect(screen.rows).to_have_count(1)
    page.go_back()
    expect(search).to_have_value("")
    expect(screen.rows).to_have_count(2)
    page.go_forward()
    expect(search).to_have_value("beto")
    expect(screen.rows).to_have_text([re.compile("Beto")])

    page.context.set_offline(True)
    search.fill("ana")
    expect(page.get_by_text("Reconectando")).to_be_visible()
    expect(page.locator("#list-scroll")).to_have_attribute("inert", "")
    page.context.set_offline(False)
    expect(screen.rows).to_have_text([re.compile("Ana")])

    search.fill("")
    labels.add_label(screen.actor, ana.id, "VIP")
    shop.world.work()
    screen.button("Filtros").click()
    page.locator("#label-filter").select_option(label="VIP")
    expect(screen.rows).to_have_text([re.compile("VIP")])
    Label.objects.all().delete()
    arrive(shop, incoming())
    expect(screen.rows).to_have_count(2)
    expect(page.locator("#label-filter")).to_have_value("")
    assert "label" not in page.url


def test_a_message_below_a_reader_who_scrolled_up_is_not_seen(sit, shop):
    long_thread(shop, 30)
    screen = sit(conversation=Conversation.objects.get())
    screen.thread.evaluate("thread => thread.scrollTop = 0")
    arrive(shop, incoming("me cobraron doble"))
    expect(screen.button("Últimos mensajes")).to_be_visible()
    screen.button("Resolver").click()
    expect(screen.thread.get_by_text("me cobraron doble")).to_be_in_viewport()
    assert open_count() == 1


def test_a_tick_holds_for_the_rows_as_they_were(sit, shop):
    arrive(shop, *(incoming(phone=phone(n)) for n in range(3)))
    screen = sit()
    screen.rows.first.get_by_role("checkbox").check()
    screen.page.get_by_label("Todas las de esta lista").check()
    arrive(shop, incoming("me cobraron doble", phone=phone(2)), incoming(phone=phone(9)))
    expect(screen.rows).to_have_count(4)
    screen.button("Resolver").click()
    screen.page.get_by_role("dialog").get_by_role("button", name="Resolver").click()
    expect(screen.toast("2 conversaciones resueltas. 1 había cambiado")).to_be_visible()

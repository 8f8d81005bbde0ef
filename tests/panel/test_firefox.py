"""The panel's main paths in Firefox, through WebDriver. The rest of its browser tests run in Chromium."""

import shutil
import time

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By

from conversations.models import Conversation, Notification, SavedReply
from tests.panel.browser import arrive
from tests.panel.support import FILES, phone, queue
from tests.support.panel import PanelClient
from tests.support.servers import program, require
from tests.support.stack import eventually
from tests.support.world import incoming

pytestmark = pytest.mark.once

# WebDriver cannot intercept requests, so the page's own fetch is wrapped. A reload undoes it.
SPOIL_FETCH = """
const [part, how] = arguments, real = fetch;
window.fetch = async (url, options) => {
    if (!String(url).includes(part)) return real(url, options);
    if (how === "stall") return new Promise(() => {});
    window.fetch = real;
    await real(url, options);
    throw new TypeError("The response was cut.");
};
"""


class Window:
    def __init__(self, driver, shop):
        self.driver, self.shop = driver, shop

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.value || e.innerText)"
        return self.driver.execute_script(script, selector)

    def sees(self, selector, words):
        eventually(lambda: any(words in text for text in self.texts(selector)))

    def counts(self, selector, count):
        eventually(lambda: len(self.texts(selector)) == count)

    def find(self, selector):
        return eventually(lambda: self.driver.find_elements(By.CSS_SELECTOR, selector))[0]

    def type(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def press(self, *modifiers_and_key):
        *modifiers, key = modifiers_and_key
        chain = ActionChains(self.driver)
        for modifier in modifiers:
            chain.key_down(modifier)
        chain.send_keys(key)
        for modifier in modifiers:
            chain.key_up(modifier)
        chain.perform()

    def next(self, name):
        self.press(Keys.ALT, Keys.DOWN)
        self.sees(".stage:not([inert]) .talk-title", name)

    def double_click(self, selector):
        eventually(lambda: not self.texts("[data-acting]"))
        ActionChains(self.driver).double_click(self.find(selector)).perform()

    def delivered(self, count):
        eventually(lambda: self.shop.world.work() or len(self.shop.delivered()) >= count)
        return [sent["text"]["body"] if "text" in sent else sent["type"] for sent in self.shop.delivered()]


@pytest.fixture(scope="module")
def firefox():
    options = webdriver.FirefoxOptions()
    path = shutil.which("firefox-esr") or shutil.which("firefox")
    require(path, "Firefox")
    options.binary_location = path
    options.add_argument("--headless")
    with webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver"))) as driver:
        driver.set_window_size(1366, 850)
        yield driver


@pytest.fixture
def enter(firefox, live_server, shop, settings):
    def enter():
        shop.world.work()
        user = shop.add_staff(name="Lucía", language="es").user
        cookie = PanelClient(shop.tenant, user).cookies[settings.SESSION_COOKIE_NAME]
        firefox.get(f"{live_server.url}/healthz")
        firefox.add_cookie({"name": cookie.key, "value": cookie.value})
        firefox.get(live_server.url)
        return Window(firefox, shop)

    yield enter
    firefox.get("about:blank")


def test_answering_resolving_and_undoing(enter, shop):
    SavedReply.objects.create(tenant=shop.tenant, shortcut="hola", text="¡Hola {name}!")
    queue(shop, "Ana", "Beto", "Carla")
    window = enter()
    window.next("Ana")
    window.double_click("#take-over")
    window.sees("#hand-back", "Devolver")
    window.find("#thread").click()
    window.type("/ho", Keys.ENTER, " el pedido sale hoy", Keys.ENTER)
    assert window.delivered(1) == ["¡Hola Ana! el pedido sale hoy"]
    window.press(Keys.ALT, Keys.SHIFT, "n")
    window.type("Debe dos")
    window.driver.refresh()
    window.sees("#note", "Debe dos")
    window.type(" facturas", Keys.ENTER)
    window.sees("#page .note", "Debe dos facturas")

    window.double_click("#resolve")
    window.sees(".talk-title", "Beto")
    assert Conversation.objects.exclude(resolved_at=None).count() == 1
    window.find(".toast button").click()
    window.sees("#thread", "Lucía reabrió la conversación")


def test_a_resolve_from_a_stale_page_is_refused(enter, shop):
    queue(shop, "Ana")
    window = enter()
    window.next("Ana")
    window.driver.execute_script(SPOIL_FETCH, "/live/", "stall")
    time.sleep(1.5)  # A poll that was already on its way must not bring the message.
    shop.write("espere, me cobraron doble", phone=phone(0))
    window.press(Keys.ALT, Keys.SHIFT, "e")
    window.sees(".toast", "El cliente acaba de escribir")
    window.sees("#thread", "me cobraron doble")


def test_stalled_and_cut_requests_lose_and_double_nothing(enter, shop):
    queue(shop, "Ana", "Beto")
    window = enter()
    window.next("Ana")
    window.driver.execute_script(SPOIL_FETCH, "/send/", "cut")
    window.type("Le devolvemos $40", Keys.ENTER, "Algo más?", Keys.ENTER)
    assert window.delivered(2) == ["Le devolvemos $40", "Algo más?"]
    window.counts(".unsent", 0)

    window.driver.execute_script(SPOIL_FETCH, "/send/", "stall")
    window.type("1", Keys.ENTER, "2", Keys.ENTER)
    window.sees(".unsent", "Espera al mensaje anterior")
    window.driver.refresh()
    assert window.delivered(4)[2:] == ["1", "2"]
    window.counts(".unsent", 0)
    assert Notification.objects.count() == 4


def test_a_closed_window_a_file_and_the_template_dialog(enter, shop):
    shop.write(name="Rosa", hours_ago=60)
    window = enter()
    window.next("Rosa")
    window.find("#files").send_keys(str(FILES / "proforma.pdf"))
    window.counts(".attached:not(:has(.spinner))", 1)
    window.type("Aquí va", Keys.ENTER)
    window.sees("#dialog", "Hola Rosa")
    window.find("#template").send_keys("pedido")
    window.find("#dialog [name$='-2']").send_keys("A-17")
    window.sees("#dialog", "tu pedido A-17")
    window.double_click("#dialog .primary")
    assert window.delivered(1) == ["template"]
    shop.write("Dime")
    assert window.delivered(2) == ["template", "document"]


def test_search_back_live_updates_and_bulk(enter, shop):
    queue(shop, "Ana", "Beto", "Carla")
    window = enter()
    window.next("Ana")
    window.press(Keys.ALT, Keys.SHIFT, "f")
    window.type("beto")
    window.counts(".chat", 1)
    window.driver.back()
    window.counts(".chat", 3)
    assert window.texts("[name=q]") == [""]

    arrive(shop, incoming(phone=phone(7)))
    window.counts(".chat", 4)
    window.find(".pick").click()
    window.find("[name=everything]").click()
    window.find("#many [value=resolve]").click()
    window.sees("#dialog", "¿Resolver 4 conversaciones?")
    window.double_click("#dialog .primary")
    window.sees(".toast", "4 conversaciones resueltas")

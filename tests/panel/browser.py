"""A member of staff at a browser."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.stack import eventually

expect.set_options(timeout=30_000)

SIZES = {
    "desktop": {"viewport": {"width": 1366, "height": 768}},
    "phone": {
        "viewport": {"width": 375, "height": 720},
        "is_mobile": True,
        "has_touch": True,
        "color_scheme": "dark",
    },
}
both_sizes = pytest.mark.parametrize("size", SIZES)


class Screen:
    def __init__(self, page, size, shop, actor):
        self.page, self.is_phone, self.shop, self.actor = page, size == "phone", shop, actor
        self.rows, self.thread, self.box = (
            page.locator(".chat"),
            page.get_by_role("log"),
            page.locator("#reply"),
        )
        self.errors = []
        page.on("console", self._note_error)
        page.on("pageerror", lambda error: self.errors.append(error.stack))

    def _note_error(self, message):
        """Chromium also logs each request that is refused or cut, which many tests bring about."""
        if message.type == "error" and not re.search(r"net::ERR_|status of 4\d\d", message.text):
            self.errors.append(message.text)

    def toast(self, words):
        return self.page.locator(".toast").filter(has_text=words)

    def hold(self, pattern, times=None):
        """Stalls the requests that match. Returns their routes, which the test may continue."""
        held = []
        self.page.route(pattern, lambda route: held.append(route), times=times)
        return held

    def until(self, check):
        """Like `eventually`, but lets Playwright run its handlers meanwhile."""
        return eventually(lambda: self.page.wait_for_timeout(20) or check())

    def texts(self, count):
        return [sent["text"]["body"] if "text" in sent else sent["type"] for sent in self.delivered(count)]

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def to_list(self):
        if self.page.locator("[data-back]").is_visible():
            self.page.locator("[data-back]").click()

    def view(self, name):
        self.to_list()
        self.page.get_by_role("radio", name=name).check()

    def open(self, name):
        self.to_list()
        self.rows.filter(has_text=name).get_by_role("link").click()
        self.shows(name)

    def shows(self, name):
        expect(self.page.locator(".stage:not([inert]) .talk-title")).to_contain_text(name)

    def send(self):
        self.button("Enviar").click() if self.is_phone else self.box.press("Enter")

    def delivered(self, count):
        """Works until this many messages have reached customers."""
        self.until(lambda: self.shop.world.work() or len(self.shop.delivered()) >= count)
        self.shop.world.work()
        return self.shop.delivered()

    def check_looks(self):
        found = Axe().run(self.page, options={"resultTypes": ["violations"]}).response["violations"]
        serious = [v for v in found if v["impact"] in ("serious", "critical")]
        assert [(v["id"], v["nodes"][0]["html"], v["nodes"][0]["failureSummary"]) for v in serious] == []
        boxes = self.page.locator("html, .inbox, #list-scroll, #thread, .details, dialog[open]")
        assert (
            boxes.evaluate_all(
                "all => all.filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.className)"
            )
            == []
        )


def arrive(shop, *messages):
    shop.post(shop.change(messages=list(messages)))
    shop.world.work()

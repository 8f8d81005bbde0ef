import pytest

from tests.panel.browser import SIZES, Screen
from tests.panel.support import Desk
from tests.support.panel import PanelClient


@pytest.fixture
def colleague(shop):
    return Desk(shop, shop.add_staff(name="Mateo"))


@pytest.fixture
def sit(chromium, live_server, shop, settings):
    """Seats someone of the staff at a browser of their own."""
    shop.tenant.time_zone = "America/Guayaquil"
    shop.tenant.save()
    screens = []

    def sit(size="desktop", name="Lucía", conversation=None, beside=None):
        """`beside` opens another tab of that screen's browser."""
        shop.world.work()
        if beside:
            actor, context = beside.actor, beside.page.context
        else:
            actor = shop.add_staff(name=name)
            context = chromium.new_context(locale="es-EC", base_url=live_server.url, **SIZES[size])
            cookie = PanelClient(shop.tenant, actor.user).cookies[settings.SESSION_COOKIE_NAME]
            context.add_cookies([{"name": cookie.key, "value": cookie.value, "url": live_server.url}])
        screens.append(Screen(context.new_page(), size, shop, actor))
        screens[-1].page.goto(f"/c/{conversation.id}/" if conversation else "/")
        return screens[-1]

    yield sit
    errors = [error for screen in screens for error in screen.errors]
    for screen in screens:
        screen.page.context.close()
    assert errors == []

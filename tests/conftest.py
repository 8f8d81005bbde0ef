import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings
from playwright.sync_api import sync_playwright

from conversations.sandbox.control import SandboxControl
from conversations.sandbox.server import BackgroundSandbox
from tests.panel.support import Desk
from tests.support.api import Api
from tests.support.servers import require
from tests.support.stack import Stack, services
from tests.support.world import WebhookInbox, World

pytest.register_assert_rewrite("tests.panel.browser")
hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
hypothesis_settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """Files with slow tests go first, so that the parallel runners finish together."""
    slow = {item.path for item in items if item.get_closest_marker("once")}
    items.sort(key=lambda item: item.path not in slow)


@pytest.fixture(scope="session")
def shared_sandbox():
    with BackgroundSandbox() as server:
        yield server, WebhookInbox()


@pytest.fixture
def world(db, settings, shared_sandbox):
    server, inbox = shared_sandbox
    settings.WHATSAPP_GRAPH_URL = server.graph_url
    meta = SandboxControl(server.url)
    meta.reset()
    meta.configure(receipt_delay=0)
    inbox.posts.clear()
    world = World(meta, inbox)
    yield world
    world.close()


@pytest.fixture
def shop(world):
    return world.add_shop()


@pytest.fixture
def other_shop(world):
    return world.add_shop()


@pytest.fixture
def api(shop):
    return Api(shop.key)


@pytest.fixture
def desk(shop):
    return Desk(shop, shop.add_staff(name="Lucía"))


@pytest.fixture
def media_folder(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "media"
    return settings.MEDIA_ROOT


@pytest.fixture
def stack(tmp_path):
    """Not started yet: `stack.connect()`, then `stack.start()`."""
    with Stack(tmp_path, **services()) as stack:
        yield stack


@pytest.fixture(scope="module")
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    require(path, "Chromium")
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")  # Playwright runs an event loop in this thread.
        browser = playwright.chromium.launch(executable_path=path)
        yield browser
        browser.close()


@pytest.fixture
def samples():
    if not os.environ.get("OUTSIDE_SAMPLES"):
        pytest.skip("OUTSIDE_SAMPLES is not set")
    return Path(os.environ["OUTSIDE_SAMPLES"])

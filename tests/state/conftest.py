import pytest

from tests.panel.support import Desk
from tests.support.api import Api


@pytest.fixture
def desk(shop):
    return Desk(shop, shop.add_staff(name="Lucía"))


@pytest.fixture
def api(shop):
    return Api(shop.key)

import pytest

from tests.panel.support import Desk


@pytest.fixture
def desk(shop):
    return Desk(shop, shop.add_staff(name="Lucía"))


@pytest.fixture
def colleague(shop):
    return Desk(shop, shop.add_staff(name="Mateo"))

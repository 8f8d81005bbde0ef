import pytest

from tests.support.api import Api


@pytest.fixture
def api(shop):
    return Api(shop.key)

import pytest

from tests.factories import UserFactory
from tests.support.admin import AdminClient


@pytest.fixture
def admin(shop):
    return AdminClient(shop.add_staff("admin").user)


@pytest.fixture
def operator(db):
    return AdminClient(UserFactory(is_superuser=True))

import pytest

from conversations.services.auth.api_keys import issue_key
from tests.factories import TenantFactory
from tests.mcp.agent import LEGACY, MODERN, Agent


@pytest.fixture(params=[LEGACY, MODERN])
def era(request):
    return request.param


@pytest.fixture
def agent(shop, era):
    return Agent(shop.key, era)


@pytest.fixture
def issued(db):
    """A key and its secret, of a tenant with no number."""
    return issue_key(TenantFactory(), name="tests")


@pytest.fixture
def key(issued):
    return issued[1]

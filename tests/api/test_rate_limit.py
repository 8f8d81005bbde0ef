import time

import pytest
import redis

from conversations.services.auth.api_keys import issue_key
from conversations.services.auth.rate_limit import Limiter
from tests.support.api import Api, checked
from tests.support.servers import OwnRedis
from tests.support.stack import eventually, free_port


@pytest.fixture(autouse=True)
def low_limit(settings):
    settings.API_RATE_LIMIT = 5


def admitted(limiter, count, name="key"):
    return sum(not limiter.seconds_to_wait(name) for _ in range(count))


def test_mcp_and_the_api_share_a_keys_limit(api, shop):
    for _ in range(4):
        shop.tool("list_conversations")
    api.get("/notifications")
    refused = api.call("GET", "/notifications")
    assert checked(refused, 429)["code"] == "rate_limited"
    assert 1 <= int(refused["Retry-After"]) <= 60
    Api(issue_key(shop.tenant, name="another")[1]).get("/notifications")


def test_the_count_starts_again_after_the_wait():
    limiter = Limiter("", seconds=0.5)
    eventually(lambda: limiter.seconds_to_wait("key"), every=0)
    time.sleep(0.5)
    assert admitted(limiter, 1) == 1


def test_processes_share_the_count_and_outlive_redis():
    with OwnRedis() as server:
        one, other, client = Limiter(server.url), Limiter(server.url), redis.Redis.from_url(server.url)

        def shared(name, total):
            eventually(lambda: client.get(f"summit-notify:rate:{name}") == b"%d" % total)

        assert admitted(one, 4) == 4
        shared("key", 4)
        assert admitted(other, 1) == 1
        eventually(lambda: other._periods["key"].count == 5)
        assert admitted(other, 3) == 0
        server.freeze()
        assert admitted(one, 9, "while frozen") == 5
        server.thaw_and_empty()
        assert admitted(one, 2, "after") == 2
        shared("after", 2)


def test_with_redis_down_a_process_holds_the_limit_alone():
    assert admitted(Limiter(f"redis://127.0.0.1:{free_port()}"), 9) == 5

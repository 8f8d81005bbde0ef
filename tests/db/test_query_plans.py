"""PostgreSQL mostly measures the queue while it is empty. A burst must not make each round read it all."""

from contextlib import contextmanager

import pytest
from django.db import connection

from conversations.models import Notification
from conversations.outbound.deadlines import meet_deadlines
from conversations.services.sending import notifications
from conversations.services.sending.notifications import Request

pytestmark = pytest.mark.skipif(connection.vendor != "postgresql", reason="PostgreSQL's planner")

BURST = 1000


@contextmanager
def reading_at_most(rows):
    def read_so_far():
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class "
                "WHERE relnamespace = 'public'::regnamespace"
            )
            return cursor.fetchone()[0]

    before = read_so_far()
    yield
    assert 0 < read_so_far() - before <= rows


def notify(shop, count):
    requests = [Request(to=f"+593991{n:06}", template="seguimiento", parameters=["A"]) for n in range(count)]
    notifications.notify_many(shop.agent, requests)


@pytest.fixture
def burst(world):
    shop = world.add_shop(throughput=80)
    notify(shop, BURST)
    Notification.objects.update(queued=False, status="read")
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")
    notify(shop, BURST)
    return shop


def test_a_round_reads_only_what_it_sends(world, burst):
    with reading_at_most(15 * BURST):
        world.dispatcher.step()
    assert world.dispatcher.in_flight == 16
    while world.dispatcher.wind_down():
        pass
    world._dispatcher = None


def test_deadlines_read_the_queue_a_fixed_number_of_times(burst):
    with reading_at_most(50 * BURST):
        meet_deadlines()

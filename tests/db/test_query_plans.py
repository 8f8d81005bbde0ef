"""ANALYZE usually samples a queue table while it is empty. After a burst, work must not read it all."""

from contextlib import contextmanager

import pytest
from django.db import connection

from conversations.db.postgresql import base as backend
from conversations.inbound.batches import apply_next_batch
from conversations.models import Notification, StoredWebhook
from conversations.outbound.deadlines import meet_deadlines
from conversations.services.sending import notifications
from conversations.services.sending.notifications import NewNotification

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
    requests = [
        NewNotification(to=f"+593991{n:06}", template="seguimiento", parameters=["A"]) for n in range(count)
    ]
    notifications.notify_many(shop.agent, requests)


def analyze():
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")


def keep_plans_for_small_tables(action):
    action()
    analyze()
    for _ in range(8):  # PostgreSQL keeps a statement's plan after five runs.
        action()


@pytest.fixture
def burst(world):
    shop = world.add_shop(throughput=80)
    notify(shop, BURST)
    Notification.objects.update(queued=False, status="read")
    analyze()
    notify(shop, BURST)
    return shop


def test_a_round_reads_only_what_it_sends(world, burst):
    with reading_at_most(15 * BURST):
        world.dispatcher.step()
    assert world.dispatcher.in_flight == 16
    while world.dispatcher.drain():
        pass
    world._dispatcher = None


def test_deadlines_read_the_queue_a_fixed_number_of_times(burst):
    with reading_at_most(50 * BURST):
        meet_deadlines()


def test_a_plan_kept_from_an_empty_queue_does_not_scan_a_full_one(shop):
    """This is the reason for `enable_seqscan = off`."""
    keep_plans_for_small_tables(shop.write)
    body, waiting = b'{"entry": []}', 10 * BURST
    StoredWebhook.objects.bulk_create(
        StoredWebhook(app_id=shop.account.app_id, body=body, size=len(body)) for _ in range(waiting)
    )
    with reading_at_most(waiting / 2):
        assert apply_next_batch()


def test_plans_for_small_tables_are_discarded_as_they_age(world, monkeypatch):
    with connection.cursor() as cursor:  # Earlier tests' dead rows would make the tables look large.
        cursor.execute("TRUNCATE conversations_customer CASCADE")
    shop = world.add_shop()

    def converse():
        shop.reply(shop.write())
        world.work()

    keep_plans_for_small_tables(converse)
    notify(world.add_shop(), BURST)
    Notification.objects.filter(queued=True).update(queued=False, status="read")
    monkeypatch.setattr(backend, "MAX_PLAN_AGE_SECONDS", 0)
    connection.init_connection_state()  # As when a thread takes the connection from the pool
    with reading_at_most(50 * BURST):
        converse()

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction

from conversations.models import EventEndpoint
from conversations.services.events.emit import number_events
from conversations.services.events.endpoints import register_endpoint, remove_endpoint
from tests.support.locks import someone_waits_for_our_lock
from tests.support.stack import eventually


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite has no row locks")
@pytest.mark.django_db(transaction=True)
def test_removing_an_endpoint_waits_for_the_worker_without_a_deadlock(shop):
    endpoint = register_endpoint(shop.agent, url="https://hooks.example.com/")
    shop.write()
    number_events()

    def remove():
        try:
            remove_endpoint(shop.agent, endpoint.id)
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as thread, transaction.atomic():
        EventEndpoint.objects.select_for_update().get(id=endpoint.id)
        removal = thread.submit(remove)
        eventually(someone_waits_for_our_lock)
        assert endpoint.deliveries.update(attempt_count=1)
    removal.result()
    assert not EventEndpoint.objects.exists()

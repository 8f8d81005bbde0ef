"""Every post here goes to a loopback server that the test itself started."""

import socket
from datetime import timedelta
from ipaddress import ip_address

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from conversations import clock
from conversations.db.changes import transaction
from conversations.event_delivery import calls, queue
from conversations.event_delivery.sender import PER_ENDPOINT, EventSender
from conversations.models import AuditEntry, Event, EventDelivery, EventEndpoint
from conversations.services.events import emit as events
from conversations.services.inbox import actions
from conversations.whatsapp.content import is_public_address
from tests.support.api import Api
from tests.support.receiver import Receiver
from tests.support.stack import eventually


@pytest.fixture
def receiver(settings):
    settings.ALLOW_PRIVATE_ENDPOINTS = True
    with Receiver() as server:
        yield server


@pytest.fixture
def sender(db):
    sender = EventSender(wake=lambda: None)
    yield sender
    sender.drain()


@pytest.fixture
def post_due(sender):
    def run():
        events.number_events()
        eventually(lambda: sender.step() or not sender.in_flight, every=0.002)

    return run


def emit(shop, count=1):
    with transaction() as changes:
        for _ in range(count):
            events.emit(changes, Event.Type.ACCOUNT_PAUSED, shop.tenant.id, {})
    events.number_events()


def register(api, url, **fields):
    endpoint = api.post("/event-endpoints", 201, url=url, **fields)
    return endpoint | {"path": f"/event-endpoints/{endpoint['id']}"}


def statuses(api, endpoint):
    return [item["status"] for item in api.get(endpoint["path"] + "/deliveries")["deliveries"]]


def test_a_reader_of_the_feed_gets_each_public_event_once(api, shop, other_shop, world):
    start = api.get("/events")
    other_shop.write()
    conversation = shop.write("BAJA")
    api.reply(conversation, text="Listo", handoff=True)
    actions.take_over(shop.add_staff(), conversation.id)
    for action in ("hand-back", "resolve", "reopen"):
        api.post(f"/whatsapp-conversations/{conversation.id}/{action}", 200)
    world.work()
    read, page = [], start | {"has_more": True}
    while page["has_more"]:
        page = api.get("/events", cursor=page["next_cursor"], limit=2)
        read += page["events"]
    assert read == api.get("/events")["events"]
    assert {event["type"] for event in read} == set(Event.Type.values) - {"account.paused"}
    (received,) = api.get("/events", type="message.received")["events"]
    assert received["data"]["message"] == shop.history(conversation)[-1]
    assert api.get("/events", cursor=page["next_cursor"]) == page | {"events": []}
    assert api.get("/events", start="now") == page | {"events": []}
    assert api.get("/events", 400, cursor="nonsense")["field"] == "cursor"


def test_an_event_that_commits_late_is_not_skipped(api, shop):
    slow = Event(tenant=shop.tenant, type="account.paused", data={})
    emit(shop)
    cursor = api.get("/events")["next_cursor"]
    slow.save()
    events.number_events()
    assert [event["id"] for event in api.get("/events", cursor=cursor)["events"]] == [str(slow.id)]


def test_posts_pass_the_standard_webhooks_check(api, shop, other_shop, receiver, post_due):
    endpoint = register(api, receiver.url, types=["message.received"])
    other = register(Api(other_shop.key), receiver.url)
    shop.write("¿Dónde está mi pedido?")
    emit(shop)
    post_due()
    ((body, headers),) = receiver.posts
    event = Webhook(endpoint["secret"]).verify(body, headers)
    assert (event, event["id"]) == (api.get("/events")["events"][0], headers["webhook-id"])
    with pytest.raises(WebhookVerificationError):
        Webhook(other["secret"]).verify(body, headers)
    assert endpoint["secret"] not in f"{api.get('/event-endpoints')}{list(EventEndpoint.objects.values())}"


def test_retries_last_three_days_and_a_replay_follows(api, shop, receiver, post_due, time_machine):
    endpoint, receiver.status = register(api, receiver.url), 500
    emit(shop)
    for hours in (0, 0, 1, 70):
        time_machine.move_to(clock.now() + timedelta(hours=hours))
        post_due()
    assert (len(receiver.posts), statuses(api, endpoint)) == (3, ["pending"])
    assert "HTTP 500" in api.get(endpoint["path"])["last_error"]
    time_machine.shift(timedelta(hours=2))
    post_due()
    assert (len(receiver.posts), statuses(api, endpoint)) == (3, ["failed"])
    receiver.status = 204
    assert api.post(endpoint["path"] + "/replay", 200) == {"queued": 1}
    post_due()
    assert statuses(api, endpoint) == ["delivered"]
    assert len({event["id"] for event in receiver.events}) == 1
    assert api.get(endpoint["path"])["failing_since"] is None
    assert api.post(endpoint["path"] + "/replay", 200) == {"queued": 0}


def test_a_replay_reaches_back_before_the_endpoint(api, shop, other_shop, receiver, post_due, time_machine):
    times = []
    for _ in range(3):
        time_machine.move_to(clock.now() + timedelta(days=9))
        times.append(clock.now())
        emit(shop)
        emit(other_shop)
    endpoint = register(api, receiver.url)
    assert api.post(endpoint["path"] + "/replay", 200, since=times[1], until=times[2]) == {"queued": 1}
    post_due()
    assert receiver.events == api.get("/events")["events"][1:2]


def test_an_endpoint_that_is_down_is_probed_then_caught_up(api, shop, receiver, post_due, time_machine):
    time_machine.move_to(clock.now() + timedelta(seconds=1), tick=False)
    register(api, receiver.url)
    receiver.status = 503
    emit(shop, 60)
    post_due()
    assert len(receiver.posts) < PER_ENDPOINT + queue.DOWN_AFTER
    receiver.posts.clear()
    time_machine.shift(timedelta(hours=2))
    post_due()
    assert len(receiver.posts) == 1
    EventDelivery.objects.filter(attempt_count__gt=0).update(due_at=clock.now() + timedelta(minutes=30))
    receiver.posts.clear()
    receiver.status = 200
    time_machine.shift(queue.LONGEST_PROBE_WAIT)
    post_due()
    assert len({event["id"] for event in receiver.events}) == len(receiver.posts) == 60


def test_a_slow_endpoint_delays_no_other(api, shop, receiver, sender):
    with Receiver() as slow:
        slow.may_answer.clear()
        register(api, slow.url)
        register(api, receiver.url)
        emit(shop, 40)
        eventually(lambda: sender.step() or (len(receiver.posts), len(slow.posts)) == (40, PER_ENDPOINT))


def test_a_post_that_gets_no_answer_ends(api, shop, receiver, post_due, monkeypatch):
    monkeypatch.setattr(calls, "TIMEOUT", 0.1)
    receiver.may_answer.clear()
    endpoint = register(api, receiver.url)
    emit(shop)
    post_due()
    assert "No answer" in api.get(endpoint["path"])["last_error"]


def test_a_dead_workers_post_is_made_by_another(api, shop, receiver, post_due, time_machine):
    endpoint = register(api, receiver.url)
    emit(shop)
    assert queue.record_and_claim(EventEndpoint.objects.get().id, {}, 1)
    post_due()
    assert not receiver.posts
    time_machine.move_to(clock.now() + queue.LEASE)
    post_due()
    assert statuses(api, endpoint) == ["delivered"]


def test_a_stopping_worker_records_what_ends_and_leaves_what_hangs(api, shop, receiver, sender):
    with Receiver() as slow:
        slow.may_answer.clear()
        quick, hanging = register(api, receiver.url), register(api, slow.url)
        emit(shop)
        sender.step()
        eventually(lambda: receiver.posts and slow.posts)
        sender.drain()
    assert (statuses(api, quick), statuses(api, hanging)) == (["delivered"], ["pending"])


def test_removing_an_endpoint_mid_post_ends_its_posts(api, shop, receiver, sender, post_due):
    endpoint = register(api, receiver.url)
    emit(shop, PER_ENDPOINT + 5)
    sender.step()
    assert api.call("DELETE", endpoint["path"]).status_code == 204
    post_due()
    assert len(receiver.posts) == PER_ENDPOINT
    assert api.get("/event-endpoints")["endpoints"] == []


def test_a_redirect_is_not_followed(api, shop, receiver, post_due):
    with Receiver() as elsewhere:
        receiver.status, receiver.location = 307, elsewhere.url
        endpoint = register(api, receiver.url)
        emit(shop)
        post_due()
        assert (len(receiver.posts), elsewhere.posts, statuses(api, endpoint)) == (1, [], ["pending"])


@pytest.mark.parametrize("url", ["https://hooks.example.com:{}/", "http://127.0.0.1:{}/"])
def test_a_private_address_is_refused_when_connecting(api, shop, post_due, settings, monkeypatch, url):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        found = [(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP, "", listener.getsockname())]
        monkeypatch.setattr(socket, "getaddrinfo", lambda *args, **kwargs: found)
        settings.ALLOW_PRIVATE_ENDPOINTS = True
        endpoint = register(api, url.format(listener.getsockname()[1]))
        settings.ALLOW_PRIVATE_ENDPOINTS = False
        emit(shop)
        post_due()
        assert api.get(endpoint["path"])["last_error"] == "The URL leads to a private address."
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_addresses_are_judged_in_every_notation():
    """Arithmetic only: nothing is dialled."""
    private = "10.0.0.1 169.254.0.1 100.64.0.1 0.0.0.0 224.0.0.1 ::1 fd00::1 fe80::1 fec0::1"
    wrapped = "::ffff:127.0.0.1 ::127.0.0.1 64:ff9b::127.0.0.1 2002:7f00:1::"
    assert not [text for text in f"{private} {wrapped}".split() if is_public_address(ip_address(text))]
    assert all(is_public_address(ip_address(text)) for text in ("11.0.0.1", "2600::1", "64:ff9b::11.0.0.1"))


def test_bad_endpoints_are_refused(api, settings):
    for url in ("https://localhost/", "https://127.0.0.1/", "https://0x7f.1/", "http://example.com/", None):
        assert api.post("/event-endpoints", 400, url=url)["field"] == "url"
    settings.ALLOW_PRIVATE_ENDPOINTS = True
    for url in ("ftp://localhost/", "http://", "http://a:b@localhost/", "http://localhost:99999/"):
        assert api.post("/event-endpoints", 400, url=url)["field"] == "url"
    assert api.post("/event-endpoints", 400, url="http://localhost/", types=["changed"])["field"] == "types"


def test_the_audit_trail_shows_which_key_sent_events_where(shop, receiver):
    api = Api(shop.key)
    endpoint = register(api, f"{receiver.url}/a-secret-path")
    api.post(endpoint["path"] + "/replay", 200)
    api.call("DELETE", endpoint["path"])
    trail = AuditEntry.objects.filter(tenant=shop.tenant, target_id=endpoint["id"]).order_by("id")
    who, host = str(shop.agent.api_key), receiver.url.split("/")[2]
    assert list(trail.values_list("action", "actor", "target_name")) == [
        (action, who, host) for action in ("added", "replayed", "deleted")
    ]


def test_a_customers_message_is_posted_ahead_of_a_backlog_of_statuses(api, shop, receiver, sender):
    register(api, receiver.url)
    with transaction() as changes:
        for _ in range(5 * PER_ENDPOINT):
            events.emit(changes, Event.Type.NOTIFICATION_STATUS, shop.tenant.id, {})
    events.number_events()
    shop.write()
    events.number_events()
    sender.step()
    eventually(lambda: len(receiver.posts) == PER_ENDPOINT)
    assert "message.received" in {event["type"] for event in receiver.events}

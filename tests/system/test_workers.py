"""Real Celery workers do the background work, however they are started and whatever Redis does."""

import json
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
import redis

from tests.support.receiver import Receiver
from tests.support.servers import OwnRedis
from tests.support.stack import ROOT, Stack, eventually, free_port, services
from tests.support.world import ANA, incoming

pytestmark = pytest.mark.once
CELERY = (sys.executable, "-m", "celery", "--workdir", str(ROOT), "-A", "summit_notify")
PDF = b"%PDF-1.4 " + bytes(range(256))


class Installation:
    """A web server with one number. Each test starts the workers that it needs."""

    def __init__(self, stack):
        self.stack, self.meta = stack, stack.meta
        self.connected, self.key = stack.connect(), stack.create_key()
        self.number = self.connected["number"]
        stack.start_web()

    def api(self, method, path, **options):
        url = f"{self.stack.url}/api/v1{path}"
        response = self.stack.http.request(method, url, headers={"X-API-Key": self.key}, **options)
        assert response.status < 300, response.data
        return response.json()

    def inspect(self, command):
        arguments = [*CELERY, "inspect", command, "--json"]
        done = subprocess.run(arguments, env=self.stack.env, capture_output=True)
        return list(json.loads(done.stdout).values()) if done.returncode == 0 else []

    def customer_sends_a_file(self):
        message = {"type": "document", "document": self.meta.add_media(PDF, "application/pdf")}
        return self.meta.write(self.number, phone=ANA, message=message)["wamid"]

    def customer_deletes(self, wamid):
        revoke = incoming(type="revoke", revoke={"original_message_id": wamid})
        value = {"metadata": {"phone_number_id": self.number}, "messages": [revoke]}
        self.meta.post_webhook(self.number, "messages", value)

    def stored_files(self):
        return [path for path in self.stack.processes.folder.glob("data/media/**/*") if path.is_file()]

    def reply(self):
        (conversation,) = eventually(lambda: self.stack.tool(self.key, "list_conversations")["conversations"])
        queued = self.stack.tool(self.key, "reply_to_conversation", id=conversation["id"], text="Claro")
        return queued["notification_id"]

    def status_of(self, notification_id):
        return self.api("GET", f"/notifications/{notification_id}")["status"]

    def shows_a_new_template(self):
        """Nothing wakes a template sync, so only the schedule can run it."""
        template = {"name": "nueva", "language": "es", "components": [{"type": "BODY", "text": "Hola"}]}
        self.meta.set_templates(self.connected["waba_id"], [template])
        due = "WhatsAppAccount.objects.update(templates_sync_due_at='2000-01-01T00:00Z')"
        self.stack.run("shell", "-c", due)
        return eventually(lambda: "nueva" in str(self.api("GET", "/whatsapp-templates")))


@pytest.fixture
def broker():
    with OwnRedis() as server:
        yield server


@contextmanager
def installation(folder, redis_url):
    where = {"database_url": services()["database_url"], "redis_url": redis_url}
    with Stack(folder, **where, ALLOW_PRIVATE_ENDPOINTS="true") as stack:
        yield Installation(stack)


@pytest.fixture
def site(tmp_path, broker):
    with installation(tmp_path, broker.url) as site:
        yield site


@pytest.mark.parametrize("kind", ["stock", "embedded"])
def test_one_worker_does_every_kind_of_work(tmp_path, broker, kind):
    with installation(tmp_path, broker.url if kind == "stock" else None) as site, Receiver() as receiver:
        process = site.stack.start_worker(command=CELERY) if kind == "stock" else site.stack.web
        site.api("POST", "/event-endpoints", json={"url": receiver.url, "types": ["message.received"]})
        wamid = site.customer_sends_a_file()
        notification_id = site.reply()
        eventually(lambda: site.status_of(notification_id) == "read")
        eventually(lambda: [path.read_bytes() for path in site.stored_files()] == [PDF])
        eventually(lambda: receiver.events)
        assert site.shows_a_new_template()

        site.customer_deletes(wamid)  # The schedule would take ten minutes, so this needs a wake-up.
        eventually(lambda: not site.stored_files())
        process.terminate()
        assert process.wait(20) == 0
        assert '"level":"error"' not in site.stack.processes.logs()
        assert '"level":"critical"' not in site.stack.processes.logs()


def test_workers_share_the_work_by_queue(site, broker):
    with redis.Redis.from_url(broker.url).pubsub(ignore_subscribe_messages=True) as channels:
        channels.psubscribe("*.pidbox")
        channels.get_message(timeout=5)
        site.customer_sends_a_file()
        eventually(channels.get_message)  # Polling would hide a web server that published no wake-up.

    site.stack.start_worker("-Q", "webhooks,media")
    notification_id = site.reply()
    for _ in range(99):
        site.customer_sends_a_file()
    eventually(lambda: len(site.stored_files()) == 100, timeout=60)
    (queues,) = eventually(lambda: site.inspect("active_queues"))
    assert {queue["name"] for queue in queues} == {"webhooks", "media"}
    (stats,) = site.inspect("stats")
    assert [name.rpartition(".")[2] for name in stats["loops"]] == ["beat", "apply_next_batch"]
    assert 100 <= stats["total"]["conversations.tasks.copy_file"] < 1000  # Duplicates must not multiply.
    assert site.status_of(notification_id) == "pending"

    site.stack.start_worker("-X", "webhooks,media")
    eventually(lambda: site.status_of(notification_id) == "read")
    eventually(lambda: len(site.inspect("ping")) == 2)


def test_stalled_downloads_hold_up_no_other_task(site):
    site.meta.add_fault("media_error", seconds=60, count=None)
    site.stack.start_worker()
    for _ in range(40):  # More than the worker has threads
        site.customer_sends_a_file()
    eventually(lambda: any(len(running) == 3 for running in site.inspect("active")))
    assert site.shows_a_new_template()
    assert not site.stored_files()


def test_a_frozen_redis_delays_only_the_tasks(site, broker):
    broker.freeze()
    site.stack.start_worker()
    site.customer_sends_a_file()
    notification_id = site.reply()
    eventually(lambda: site.status_of(notification_id) == "read")
    eventually(lambda: site.api("GET", "/events")["events"])
    assert not site.stored_files()
    broker.thaw_and_empty()
    eventually(site.stored_files, timeout=60)

    broker.freeze()  # This time the worker is connected.
    site.customer_sends_a_file()
    time.sleep(4)  # Publishing gives up after 3 seconds.
    broker.thaw_and_empty()
    eventually(lambda: len(site.stored_files()) == 2, timeout=60)
    assert site.shows_a_new_template()


def test_a_worker_with_no_broker_sends_and_stops_cleanly(tmp_path):
    with installation(tmp_path, f"redis://127.0.0.1:{free_port()}/0") as site:
        worker = site.stack.start_worker(command=CELERY)
        site.meta.configure(latency=2, receipts=[])
        site.customer_sends_a_file()
        notification_id = site.reply()
        eventually(lambda: site.meta.log_count()["total"])
        worker.send_signal(signal.SIGTERM)
        assert worker.wait(20) == 0
        assert site.status_of(notification_id) == "sent"

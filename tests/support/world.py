"""The product inside the test's own process, talking to the sandbox over HTTP.

Nothing runs in the background: `world.work()` does what a worker would, until nothing is due.
"""

import hmac
import itertools
import json
import threading
import time
from collections import deque
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from django.test import Client

from conversations import tasks
from conversations.inbound.batches import apply_next_batch
from conversations.models import Conversation, Notification, Template, Tenant
from conversations.outbound.deadlines import meet_deadlines
from conversations.outbound.dispatcher import Dispatcher
from conversations.services.auth.api_keys import issue_key
from conversations.services.common.actors import Actor
from conversations.services.events.emit import number_events
from conversations.services.inbox.timeouts import apply_timeouts
from conversations.services.templates.sync import sync_templates
from conversations.whatsapp.client import MetaError
from tests.factories import AccountFactory, MembershipFactory

ANA = "+593990000001"
_wamids = itertools.count(1)


def run_due(task):
    """Runs a task for each of its due rows, and returns how many there were. Other servers may fail."""
    ids = list(task.due_rows().values_list("pk", flat=True))
    for row_id in ids:
        with suppress(MetaError, OSError):
            task(str(row_id))
    return len(ids)


class WebhookInbox(ThreadingHTTPServer):
    """Holds what the sandbox posts until `work` hands it to the product."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Collect)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.posts = deque()
        threading.Thread(target=self.serve_forever, daemon=True).start()


class _Collect(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.posts.append((self.path, body, self.headers["X-Hub-Signature-256"]))
        self.send_response(200)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *args):
        pass


class World:
    def __init__(self, meta, inbox):
        self.meta, self.inbox, self.client = meta, inbox, Client()
        self._dispatcher = None

    def add_shop(self, **account_fields):
        return Shop(self, AccountFactory(**account_fields))

    @property
    def dispatcher(self):
        self._dispatcher = self._dispatcher or Dispatcher(wake=lambda: None)
        return self._dispatcher

    def apply_webhooks(self):
        self.meta.wait_for_webhooks()
        arrived = bool(self.inbox.posts)
        while self.inbox.posts:
            path, body, signature = self.inbox.posts.popleft()
            answer = self.client.post(path, body, "application/json", HTTP_X_HUB_SIGNATURE_256=signature)
            assert answer.status_code == 200
        while apply_next_batch():
            arrived = True
        return arrived

    def send(self):
        """Make the calls that are due, and record their answers."""
        while self.dispatcher.step() or self.dispatcher.in_flight:
            time.sleep(0.002)

    def work(self):
        self.apply_webhooks()
        meet_deadlines()
        apply_timeouts()
        self.send()
        while self.apply_webhooks():
            self.send()
        while run_due(tasks.copy_file) or number_events():
            pass

    def close(self):
        if self._dispatcher:
            self._dispatcher.close()


class ToolError(Exception):
    @property
    def code(self):
        return str(self).partition(":")[0]


class Shop:
    """A tenant with one number, the sandbox's default templates, and a key with every scope."""

    def __init__(self, world, account):
        self.world, self.meta, self.account, self.tenant = world, world.meta, account, account.tenant
        self.number = account.phone_number_id
        self.meta.add_number(
            self.number,
            waba_id=account.waba_id,
            access_token=account.access_token,
            app_secret=account.app.secret,
            webhook_url=world.inbox.url + account.app.webhook_path,
            throughput=account.throughput,
        )
        sync_templates(account)
        self.api_key, self.key = issue_key(self.tenant, name="tests")
        self.agent = Actor(self.tenant.id, api_key=self.api_key)

    def add_staff(self, role="staff", **user_fields):
        fields = {f"user__{name}": value for name, value in user_fields.items()}
        return Actor(self.tenant.id, user=MembershipFactory(tenant=self.tenant, role=role, **fields).user)

    def template(self, name="seguimiento", language="es"):
        return Template.objects.get(
            tenant=self.tenant, waba_id=self.account.waba_id, name=name, language=language
        )

    def configure(self, **settings):
        Tenant.objects.filter(id=self.tenant.id).update(**settings)
        self.tenant.refresh_from_db()

    def set_templates(self, *definitions):
        self.meta.set_templates(self.account.waba_id, list(definitions))
        sync_templates(self.account)

    def write(self, text="Hola", *, phone=ANA, hours_ago=0, **fields):
        """A customer writes through the sandbox. Returns their conversation."""
        content = {} if "message" in fields else {"text": text}
        at = time.time() - hours_ago * 3600
        wamid = self.meta.write(self.number, phone=phone, timestamp=at, **content, **fields)["wamid"]
        self.world.apply_webhooks()
        return Conversation.objects.get(account=self.account, messages__wamid=wamid)

    def change(self, field="messages", **value):
        return {"field": field, "value": {"metadata": {"phone_number_id": self.number}, **value}}

    def post(self, *changes, apply=True):
        """A webhook written by hand, for what the sandbox would not post."""
        entry = {"id": self.account.waba_id, "time": int(time.time()), "changes": list(changes)}
        return self.post_body(json.dumps({"entry": [entry]}).encode(), apply=apply)

    def post_body(self, body, *, apply=True):
        signature = "sha256=" + hmac.digest(self.account.app.secret.encode(), body, "sha256").hex()
        path = self.account.app.webhook_path
        answer = Client().post(path, body, "application/json", HTTP_X_HUB_SIGNATURE_256=signature)
        while apply and apply_next_batch():
            pass
        return answer

    def rpc(self, method, params=None, **headers):
        body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params or {}}
        headers = {"Authorization": f"Bearer {self.key}", **headers}
        return Client().post("/mcp", body, "application/json", headers=headers)

    def tool(self, name, **arguments):
        result = self.rpc("tools/call", {"name": name, "arguments": arguments}).json()["result"]
        if result.get("isError"):
            raise ToolError(result["content"][0]["text"])
        assert json.loads(result["content"][0]["text"]) == result["structuredContent"]
        return result["structuredContent"]

    def reply(self, conversation, text="Claro", **arguments):
        """An agent replies over MCP. Returns the notification."""
        answer = self.tool("reply_to_conversation", id=conversation.id, text=text, **arguments)
        return Notification.objects.get(pk=answer["notification_id"])

    def history(self, conversation):
        return self.tool("get_conversation_messages", id=conversation.id)["messages"]

    def delivered(self):
        """The bodies of the sends that reached a customer, by the sandbox's own log."""
        log = self.meta.log()
        return [e["body"] for e in log if e["phone_number_id"] == self.number and e["outcome"] == "delivered"]


def incoming(text="Hola", *, phone=ANA, user_id=None, at=None, **fields):
    """An item of a webhook's `messages`."""
    sender = {"from": phone and phone.lstrip("+"), "from_user_id": user_id}
    content = {} if "type" in fields else {"type": "text", "text": {"body": text}}
    stamp = {"id": f"wamid.IN{next(_wamids)}", "timestamp": str(int(at or time.time()))}
    return {**{key: value for key, value in sender.items() if value}, **stamp, **content, **fields}

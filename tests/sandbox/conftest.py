import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import urllib3

from conversations.sandbox.control import SandboxControl
from conversations.sandbox.server import BackgroundSandbox


class Receiver(ThreadingHTTPServer):
    """A webhook endpoint that keeps what it answered 200 to."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), ReceiverHandler)
        self.url = f"http://127.0.0.1:{self.server_port}/hook"
        self.status = 200
        self.posts = []

    def changes(self):
        entries = [entry for body, _ in self.posts for entry in json.loads(body)["entry"]]
        return [change for entry in entries for change in entry["changes"]]

    def items(self, key):
        return [item for change in self.changes() for item in change["value"].get(key, [])]


class ReceiverHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        body, status = self.rfile.read(int(self.headers["Content-Length"])), self.server.status
        if status == 200:
            self.server.posts.append((body, self.headers["X-Hub-Signature-256"]))
        self.send_response(status)
        self.end_headers()

    def log_message(self, *args):
        pass


class Meta:
    """A sandbox with one number, and one customer whose window is open."""

    number, waba, token, secret = "200000000000001", "100000000000001", "token-1", "secret-1"
    phone = "+593990000001"

    def __init__(self, server, receiver):
        self.url, self.graph_url, self.receiver = server.url, server.graph_url, receiver
        self.control = SandboxControl(server.url)
        self.control.add_number(
            self.number, waba_id=self.waba, access_token=self.token, app_secret=self.secret
        )
        self.control.configure(receipt_delay=0)
        self.first = self.control.write(self.number, phone=self.phone, name="Ana", text="Hola")
        self.control.add_number(self.number, webhook_url=receiver.url)

    def call(self, method, path, token=None, headers=None, **options):
        url = path if path.startswith("http") else f"{self.graph_url}/{path}"
        headers = {"Authorization": f"Bearer {token or self.token}", **(headers or {})}
        return urllib3.request(method, url, headers=headers, retries=False, **options)

    def send(self, kind="text", content=None, *, timeout=5, token=None, **more):
        content = {"body": "Hola"} if content is None else content
        address = {} if "recipient" in more else {"to": self.phone}
        body = {"messaging_product": "whatsapp", **address, "type": kind, kind: content, **more}
        return self.call("POST", f"{self.number}/messages", token, json=body, timeout=timeout)

    def send_template(self, name, *values, components=(), **more):
        body = {"type": "body", "parameters": [{"type": "text", "text": value} for value in values]}
        content = {"name": name, "language": {"code": "es"}, "components": [body, *components]}
        return self.send("template", content, **more)

    def upload(self, data, mime_type):
        fields = {"messaging_product": "whatsapp", "type": mime_type, "file": ("file", data, mime_type)}
        return self.call("POST", f"{self.number}/media", fields=fields)

    def statuses(self):
        self.control.wait_for_webhooks()
        return self.receiver.items("statuses")

    def received(self):
        messages = self.control.chat(self.number, phone=self.phone)["messages"]
        return [message for message in messages if message["from"] == "business"]

    def outcomes(self):
        return [(line["outcome"], line.get("code")) for line in self.control.log()]


@pytest.fixture
def meta():
    with Receiver() as receiver:
        threading.Thread(target=receiver.serve_forever, args=[0.005], daemon=True).start()
        with BackgroundSandbox() as server:
            yield Meta(server, receiver)
        receiver.shutdown()

"""The API of real processes: the manual's examples, races, memory and the reference page."""

import hashlib
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest
from standardwebhooks import Webhook

from tests.support.receiver import Receiver
from tests.support.servers import OwnRedis, program
from tests.support.stack import ROOT, Stack, clean_environment, eventually, free_port, services
from tests.support.world import ANA

pytestmark = pytest.mark.once

MB = 1024**2


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with ExitStack() as running:
        database_url = services()["database_url"]
        redis = running.enter_context(OwnRedis()) if database_url else None
        options = {"ALLOW_PRIVATE_ENDPOINTS": "true", "WHATSAPP_TIMEOUT": "300"}
        stack = Stack(
            tmp_path_factory.mktemp("api"),
            database_url=database_url,
            redis_url=redis and redis.url,
            **options,
        )
        running.enter_context(stack)
        number, key = stack.connect()["number"], stack.create_key()
        stack.start()

        def call(method, path, headers=(), **options):
            headers = {"X-API-Key": key, **dict(headers)}
            return stack.http.request(method, f"{stack.url}/api/v1{path}", headers=headers, **options)

        yield SimpleNamespace(
            stack=stack,
            redis=redis,
            number=number,
            key=key,
            call=call,
            get=lambda path: call("GET", path).json(),
        )


class Manual:
    """Runs a section's shell examples, keeping their variables for the next."""

    def __init__(self, folder, **variables):
        self.folder, self.env = folder, clean_environment(no_proxy="*", **variables)
        text = "".join((ROOT / "docs" / page).read_text() for page in ("api.md", "events.md"))
        sections = {
            part.split("\n")[0]: re.findall(r"```sh\n(.*?)```", part, re.S) for part in text.split("\n## ")
        }
        self.examples = {title: "".join(blocks) for title, blocks in sections.items() if blocks}
        self.untried = set(self.examples)

    def run(self, title):
        self.untried.discard(title)
        script = f"set -aeo pipefail\n{self.examples[title]}\nenv -0 > variables"
        done = subprocess.run(
            ["bash", "-c", script], cwd=self.folder, env=self.env, capture_output=True, text=True
        )
        assert done.stderr == ""
        assert done.returncode == 0, done.stdout
        assert '{"error":' not in done.stdout
        self.env = dict(
            line.split("=", 1) for line in (self.folder / "variables").read_text().split("\0")[:-1]
        )
        return done.stdout


def test_the_manual_takes_a_back_end_through_a_good_day_and_a_bad_one(served, tmp_path):
    program("curl"), program("jq")
    stack, get, port = served.stack, served.get, free_port()
    manual = Manual(tmp_path, URL=stack.url, KEY=served.key, HOOK=f"http://127.0.0.1:{port}/hook")

    def delivered():
        sends = [line for line in stack.meta.log() if line["outcome"] == "delivered"]
        return [line["body"]["type"] for line in sends if line["body"]["to"] == ANA]

    manual.run("Send a notification")
    assert '"duplicate":true' in manual.run("Send a notification")
    eventually(lambda: '"status": "read"' in manual.run("Follow a notification"), every=0.2)
    assert '"status":"cancelled"' in manual.run("Batches and scheduling")
    stack.meta.write(served.number, phone=ANA, text="¿Cuándo llega?")
    eventually(lambda: get("/events?type=message.received")["events"])
    manual.run("Read and reply")
    manual.run("Files")
    assert (tmp_path / "copia.txt").read_text() == (tmp_path / "recibo.txt").read_text()
    thread = [message["payload"].get("body") for message in get(manual.env["CHAT"] + "/messages")["messages"]]
    assert thread[-2] == "¿Cuándo llega?"
    assert "tu pedido A-17" in thread[-1]
    eventually(
        lambda: delivered() == ["template", "text", "reaction", "interactive", "interactive", "document"]
    )
    manual.run("Read the feed")

    # The back end's server is down, Redis freezes, and the worker dies while it waits for Meta's answer.
    manual.run("Register an endpoint")
    if served.redis:
        served.redis.freeze()
    stack.meta.write(served.number, phone="+593990000003", text="Buenas")
    eventually(lambda: "could not be reached" in manual.run("After an outage"), every=0.2)
    stack.meta.add_fault("lost", to=ANA)
    reply = served.call("POST", manual.env["CHAT"] + "/reply", json={"text": "¿Sigues ahí?"}).json()
    eventually(lambda: stack.meta.log()[-1]["outcome"] == "lost")
    assert get(f"/notifications/{reply['notification_id']}")["status"] == "pending"
    stack.processes.kill(stack.workers[0] if served.redis else stack.web)
    if served.redis:
        served.redis.thaw_and_empty()
        stack.start_worker()
    else:
        stack.start_web()

    def told():
        verified = [Webhook(manual.env["SECRET"]).verify(*post)["data"] for post in receiver.posts]
        return {
            d["message"]["payload"]["body"] if "message" in d else d["notification"]["status"]
            for d in verified
        }

    with Receiver(port) as receiver:
        manual.run("Replay")
        eventually(lambda: told() >= {"Buenas", "unknown"}, timeout=60)
        assert len(delivered()) == 6
        manual.run("Settle doubtful sends")
        eventually(lambda: delivered()[6:] == ["text"], timeout=60)
        manual.run("Remove an endpoint")
    assert not get("/event-endpoints")["endpoints"]
    assert manual.run("Resolve and reopen").split() == ['"resolved"', '"open"']
    assert not manual.untried


def test_only_probes_may_call_by_another_host_name(served):
    def status(path, host):
        headers = {"Host": host, "X-API-Key": served.key}
        return served.stack.http.request("GET", served.stack.url + path, headers=headers).status

    paths = ("/api/v1/events", "/mcp", "/healthz")
    assert [status(path, "localhost:1") for path in paths] == [200, 405, 200]
    assert [status(path, "other.example") for path in paths] == [403, 403, 200]


def test_twenty_requests_at_once_with_one_key_give_one_message(served):
    body = {"to": "+593990000020", "template": "seguimiento", "parameters": ["Eva"]}
    for path, sent in ("/notifications", body), ("/notifications/batch", {"notifications": [body]}):
        with ThreadPoolExecutor(20) as pool:
            posts = [
                pool.submit(served.call, "POST", path, {"Idempotency-Key": path}, json=sent)
                for _ in range(20)
            ]
        assert {post.result().status for post in posts} == {202}
        answers = [post.result().json().get("results", [post.result().json()])[0] for post in posts]
        assert len({answer["notification_id"] for answer in answers}) == 1
        assert sum("duplicate" not in answer for answer in answers) == 1
    assert (
        len(served.get(f"/notifications?conversation_id={answers[0]['conversation_id']}")["notifications"])
        == 2
    )


def peak_memory(process):
    """The peak memory of the server and its children. Each call resets the peak to their present size."""
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    total = 0
    for pid in (process.pid, *children):
        total += int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) * 1024
        Path(f"/proc/{pid}/clear_refs").write_text("5")
    return total


@pytest.mark.skipif(not Path("/proc/self/clear_refs").exists(), reason="Reads Linux's count of memory")
def test_a_100_mb_document_goes_up_and_comes_down_in_under_30_mb(served):
    served.stack.meta.write(served.number, phone="+593990000100", text="El catálogo, por favor")
    (found,) = eventually(lambda: served.get("/whatsapp-conversations?q=990000100")["conversations"])
    chat, document = f"/whatsapp-conversations/{found['id']}", b"%PDF-1.7".ljust(100 * MB, b"\0")
    peak_memory(served.stack.web)
    before = peak_memory(served.stack.web)
    upload = served.call("POST", chat + "/media-upload", fields={"file": ("a.pdf", document)}).json()
    served.call("POST", chat + "/reply", json={"message_type": "document", "media_id": upload["media_id"]})
    path = served.get(chat + "/messages")["messages"][0]["payload"]["download_path"].removeprefix("/api/v1")
    copy = served.call("GET", path, preload_content=False)
    assert hashlib.file_digest(copy, "sha256").digest() == hashlib.sha256(document).digest()
    added = peak_memory(served.stack.web) - before
    assert added < 30 * MB


def test_the_reference_page_loads_nothing_from_elsewhere(served, chromium, tmp_path):
    page, elsewhere = chromium.new_page(), []
    page.route(
        lambda url: not url.startswith(served.stack.url), lambda route: elsewhere.append(route.request.url)
    )
    page.goto(f"{served.stack.url}/api/v1/docs")
    page.get_by_text("Send a notification", exact=True).click()
    page.get_by_text("Idempotency-Key").first.wait_for()
    page.screenshot(path=tmp_path / "reference.png", full_page=True)
    assert not elsewhere

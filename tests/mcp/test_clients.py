"""Outside clients, and the example agent, against the running demo. scripts/install-mcp-clients gets them."""

import http.client
import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import urllib3

from conversations.sandbox.control import SandboxControl
from summit_notify.demo.seed import NUMBER_ID
from tests.mcp.agent import LEGACY, MODERN, TOOL_NAMES, request
from tests.support.servers import require
from tests.support.stack import COMMAND, ROOT, Processes, clean_environment, eventually, free_port

pytestmark = pytest.mark.once

SCRIPTS, INSTALLED = Path(__file__).parent / "clients", ROOT / ".mcp-clients"
_WITH_HANDSHAKE = ("server-initialize", "server-session-lifecycle", "ping", "tools-list")
_TRANSPORT = ("dns-rebinding-protection", "server-sse-multiple-streams")
SCENARIOS = {
    "2025-03-26": ("server-session-lifecycle",),
    "2025-06-18": _WITH_HANDSHAKE,
    LEGACY: (*_WITH_HANDSHAKE, *_TRANSPORT),
    MODERN: ("tools-list", "http-header-validation", "server-stateless", "caching", *_TRANSPORT),
}


class Demo:
    def __init__(self, processes):
        self.processes, self.port, sandbox_port = processes, free_port(), free_port()
        self.url, self.meta = (
            f"http://127.0.0.1:{self.port}",
            SandboxControl(f"http://127.0.0.1:{sandbox_port}"),
        )
        self.env = clean_environment(DATA_DIR=str(processes.folder / "data"))
        ports = ("--port", str(self.port), "--sandbox-port", str(sandbox_port))
        log = processes.start("demo", [*COMMAND, "demo", *ports], self.env).log_path
        eventually(lambda: re.search("Bearer sn_|Traceback", log.read_text()), timeout=150)
        assert "Traceback" not in log.read_text(), log.read_text()
        self.key = re.search(r"Bearer (sn_[\w-]+)", log.read_text())[1]
        self._customers = 0

    def tool(self, name, **arguments):
        body = request("tools/call", {"name": name, "arguments": arguments})
        answer = urllib3.request(
            "POST", f"{self.url}/mcp", json=body, headers={"X-API-Key": self.key}, timeout=30
        )
        return answer.json()["result"]["structuredContent"]

    def new_customer(self, text="Hola", **fields):
        self._customers += 1
        phone = f"+5939777000{self._customers:02}"
        self.meta.write(NUMBER_ID, phone=phone, text=text, **fields)
        return eventually(lambda: self.tool("list_conversations", q=phone)["conversations"], timeout=60)[0]

    def newest_once_read(self, conversation):
        def newest():
            message = self.tool("get_conversation_messages", id=conversation["id"])["messages"][0]
            return message.get("status") == "read" and message

        return eventually(newest, timeout=60)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    processes = Processes(tmp_path_factory.mktemp("demo"))
    try:
        yield Demo(processes)
    finally:
        processes.close()
        print(processes.logs()[-5000:])


@pytest.fixture
def run(tmp_path):
    """Runs an installed client, with none of this user's settings or stored logins."""
    require((INSTALLED / "installed").exists(), "What scripts/install-mcp-clients fetches")
    folders = (INSTALLED / "node/bin", INSTALLED / "node_modules/.bin", os.environ["PATH"])
    env = {"PATH": os.pathsep.join(map(str, folders)), "HOME": str(tmp_path), "NO_COLOR": "1"}

    def run(*command):
        options = {"capture_output": True, "text": True, "stdin": subprocess.DEVNULL, "cwd": tmp_path}
        done = subprocess.run(command, env=env, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="module")
def keyed_url(demo):
    """The conformance suite cannot send a key, so a proxy adds it and changes nothing else."""

    class AddKey(BaseHTTPRequestHandler):
        def forward(self):
            upstream = http.client.HTTPConnection("127.0.0.1", demo.port)
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            upstream.request(self.command, self.path, body, {**self.headers, "X-API-Key": demo.key})
            answer = upstream.getresponse()
            self.send_response_only(answer.status)
            for header in answer.getheaders():
                self.send_header(*header)
            self.send_header("Connection", "close")
            self.end_headers()
            self.wfile.write(answer.read())
            upstream.close()

        do_GET = do_POST = do_DELETE = forward

    with ThreadingHTTPServer(("127.0.0.1", 0), AddKey) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{proxy.server_port}/mcp"
        proxy.shutdown()


@pytest.mark.parametrize(("revision", "scenario"), [(r, s) for r in SCENARIOS for s in SCENARIOS[r]])
def test_conformance(run, keyed_url, revision, scenario):
    report = run(
        *("conformance", "server", "--url", keyed_url, "--scenario", scenario, "--spec-version", revision),
        *("--expected-failures", SCRIPTS / "conformance-baseline.yml"),
    )
    print(report)
    assert re.search(r"Passed: [1-9]", report)


def check_a_session(demo, run, command, mode, version):
    """The clients themselves check each answer against the tool's output schema."""
    conversation, closed = demo.new_customer(), demo.new_customer(timestamp=1_700_000_000)
    calls = [
        ("list_conversations", {"limit": 100}),
        ("get_conversation", {"id": closed["id"]}),
        ("reply_to_conversation", {"id": conversation["id"], "text": "¡Hola!"}),
        ("reply_to_conversation", {"id": closed["id"], "text": "¡Hola!"}),
        ("get_conversation_messages", {"id": conversation["id"]}),
    ]
    script = json.dumps([{"name": name, "arguments": arguments} for name, arguments in calls])
    session = json.loads(run(*command, f"{demo.url}/mcp", demo.key, script, *filter(None, [mode])))
    assert (session["version"], session["tools"]) == (version, TOOL_NAMES)
    assert [result["isError"] for result in session["results"]] == [False, False, False, True, False]
    listed, described, queued, _, history = (result.get("structuredContent") for result in session["results"])
    assert conversation in listed["conversations"]
    assert described["fallback_templates"]
    assert (
        history["messages"][0]["id"] == demo.newest_once_read(conversation)["id"] == queued["notification_id"]
    )


@pytest.mark.parametrize(("mode", "version"), [(None, LEGACY), ("legacy", LEGACY), ("auto", MODERN)])
def test_python_client(demo, run, mode, version):
    python = sys.executable if mode else INSTALLED / "python/bin/python"
    check_a_session(demo, run, [python, SCRIPTS / "python.py"], mode, version)


@pytest.mark.parametrize(("mode", "version"), [(None, LEGACY), ("legacy", LEGACY), ("auto", MODERN)])
def test_typescript_client(demo, run, mode, version):
    script = shutil.copy(SCRIPTS / "typescript.mjs", INSTALLED)  # Node looks for packages beside it.
    check_a_session(demo, run, ["node", script], mode, version)


@pytest.mark.parametrize("era", ["legacy", "modern"])
def test_inspector(demo, run, era):
    inspect = ("mcp-inspector", "--cli", f"{demo.url}/mcp", "--transport", "http", "--stored-auth-only")
    options = ("--protocol-era", era, "--header", f"Authorization: Bearer {demo.key}")
    listed = json.loads(run(*inspect, "--method", "tools/list", "--strict", *options))
    assert [tool["name"] for tool in listed["tools"]] == TOOL_NAMES
    call = ("--method", "tools/call", "--tool-name", "list_conversations", "--tool-args-json", '{"limit":1}')
    assert len(json.loads(run(*inspect, *call, *options))["structuredContent"]["conversations"]) == 1


def test_the_server_saves_a_keys_calls_by_itself(demo):
    demo.tool("list_conversations")
    with closing(sqlite3.connect(next(demo.processes.folder.rglob("*.sqlite3")), timeout=30)) as database:
        query = "SELECT 1 FROM conversations_toolcall WHERE tool = 'list_conversations' AND outcome = 'ok'"
        eventually(lambda: database.execute(query).fetchall(), timeout=60)


def test_the_example_agent_clears_the_demo_and_wakes_for_a_new_question(demo):
    def waiting():
        return demo.tool("list_conversations", awaiting_reply=True)["conversations"]

    wants_a_person = demo.new_customer("Quiero hablar con una persona")
    env = demo.env | {"SUMMIT_URL": demo.url, "SUMMIT_KEY": demo.key}
    agent = demo.processes.start("agent", [sys.executable, ROOT / "examples/agent.py"], env)
    eventually(lambda: agent.poll() is not None or not waiting(), timeout=120, every=0.2)
    assert agent.poll() is None, agent.log_path.read_text()
    assert demo.tool("get_conversation", id=wants_a_person["id"])["handled_by"] == "human"

    answer = demo.newest_once_read(demo.new_customer("¿Cuál es su horario?"))
    assert (answer["author"], answer["payload"]["body"][:9]) == ("ai", "Atendemos")
    demo.processes.kill(agent)

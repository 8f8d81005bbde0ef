import subprocess
import sys
from pathlib import Path

import pytest
import urllib3

from conversations.sandbox.control import ControlError, SandboxControl
from conversations.sandbox.server import BackgroundSandbox


@pytest.mark.parametrize("headers", [{"Host": "evil.example"}, {"Origin": "https://evil.example"}])
def test_other_sites_are_refused(meta, headers):
    assert urllib3.request("GET", meta.url, headers=headers).status == 403
    assert urllib3.request("POST", f"{meta.url}/sandbox/reset", headers=headers).status == 403
    assert meta.send().status == 200


def test_control_mistakes_are_named(meta):
    control = meta.control
    mistakes = {
        "latancy: Extra inputs are not permitted": lambda: control.configure(latancy=1),
        "kind: Input should be 'error'": lambda: control.add_fault("earthquake"),
        "probability: Input should be less": lambda: control.add_fault("error", probability=2),
        "count: Input should be a valid integer": lambda: control.add_fault("error", count=True),
        "webhook_url: String should match": lambda: control.add_number(meta.number, webhook_url="hook"),
        "txet: Extra inputs": lambda: control.write(meta.number, text="Hola", txet=None),
        "needs waba_id": lambda: control.add_number("9"),
        "No number": lambda: control.write("9", text="Hola"),
        "phone must be": lambda: control.write(meta.number, phone="099", text="Hola"),
        "templates.0.language: Field required": lambda: control.set_templates(meta.waba, [{"name": "a"}]),
    }
    for message, mistake in mistakes.items():
        with pytest.raises(ControlError, match=message):
            mistake()


def test_log_and_reset(meta):
    meta.receiver.status = 500
    meta.send(token="guess")
    wamid = meta.send().json()["messages"][0]["id"]
    (line,) = meta.control.log(since=1)
    assert line["n"] == 2
    assert line["to"] == meta.phone
    assert line["wamid"] == wamid
    assert line["body"]["text"] == {"body": "Hola"}
    assert meta.control.log_count() == {"total": 2, "delivered": 1, "refused": 1, "failed": 0, "lost": 0}
    meta.control.reset()
    assert meta.control.log() == []
    assert meta.control.pending_webhooks() == 0
    assert meta.send().status == 401


def test_a_taken_port_is_an_error(meta):
    with pytest.raises(OSError), BackgroundSandbox(urllib3.util.parse_url(meta.url).port):
        pass


@pytest.mark.once
def test_the_command_keeps_its_state_across_a_restart(tmp_path):
    state_file, number, phone = tmp_path / "state.json", "200000000000001", "+593990000001"
    command = [sys.executable, "-m", "conversations.sandbox", "--port", "0", "--state-file", state_file]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, cwd=Path(__file__).parents[2]
    ) as process:
        try:
            control = SandboxControl(process.stdout.readline().split()[-1])
            media = control.add_media(b"kept", "text/plain")
            control.write(number, phone=phone, message={"type": "document", "document": media})
            before = control.chat(number, phone=phone)
        finally:
            process.terminate()
        assert f"connect --tenant sandbox --phone-number-id {number}" in process.stdout.read()
    assert process.returncode == 0

    with BackgroundSandbox(state_file=state_file) as server:
        assert SandboxControl(server.url).chat(number, phone=phone) == before

        def get(url):
            return urllib3.request("GET", url, headers={"Authorization": "Bearer sandbox-access-token"})

        assert get(get(f"{server.graph_url}/{media['id']}").json()["url"]).data == b"kept"
        assert len(get(f"{server.graph_url}/100000000000001/message_templates").json()["data"]) == 4

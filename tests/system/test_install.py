"""The demo, installed from this repository's git URL into an environment of its own."""

import re
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.support.stack import ROOT, Processes, clean_environment, eventually, free_port
from tests.system.test_main_job import answer_a_customer, fall_back_for_a_closed_window


@pytest.fixture
def installed(tmp_path):
    def run(*command):
        subprocess.run(command, check=True, cwd=tmp_path, env=clean_environment())

    pip = (sys.executable, "-m", "pip", "--quiet")
    run(sys.executable, "-m", "venv", "--without-pip", "env")
    run(*pip, "wheel", "--no-deps", f"git+file://{ROOT}")
    (wheel,) = tmp_path.glob("*.whl")
    pinned = ("--constraint", ROOT / "requirements.txt")
    run(*pip, "--python", "env", "install", "--no-compile", *pinned, wheel)
    return tmp_path / "env" / "bin" / "summit-notify"


@pytest.mark.once
@pytest.mark.timeout(600)
def test_the_installed_demo_does_the_main_job(installed, chromium, tmp_path, request):
    processes, port, sandbox_port = Processes(tmp_path), free_port(), free_port()
    request.addfinalizer(lambda: (processes.close(), print(processes.logs())))
    real_settings = {"DATA_DIR": str(tmp_path / "data"), "DATABASE_URL": "postgresql://127.0.0.1:1/real"}
    command = [installed, "demo", "--port", str(port), "--sandbox-port", str(sandbox_port)]
    demo = processes.start("demo", command, clean_environment(**real_settings))
    eventually(lambda: "Ctrl-C" in demo.log_path.read_text() or demo.poll() is not None, timeout=120)
    shown = dict(re.findall(r"^  ([\w ]+): +(\S+)$", demo.log_path.read_text(), re.MULTILINE))
    url, key = shown["Panel"].rstrip("/"), shown["API key"]
    assert [path.name for path in (tmp_path / "data").iterdir()] == ["demo"]

    customer = chromium.new_page(locale="es")
    customer.goto(shown["Customer page"])
    expect(customer.get_by_role("heading", name="Café Cumbre")).to_be_visible()
    customer.get_by_label("Teléfono").fill("+593990000777")
    customer.get_by_label("Mensaje").fill("Hola")
    customer.get_by_role("button", name="Enviar").click()
    answer_a_customer(url, key, "+593990000777", "auto")
    expect(customer.get_by_text("¡Hola! ¿En qué te ayudo?")).to_be_visible()
    fall_back_for_a_closed_window(url, key)

    staff = chromium.new_page(locale="es")
    failed = []
    staff.on("response", lambda response: response.status >= 400 and failed.append(response.url))
    staff.goto(url)
    staff.get_by_label("Correo").fill(shown["Email"])
    staff.get_by_label("Contraseña").fill(shown["Password"])
    staff.keyboard.press("Enter")
    staff.wait_for_url(lambda address: "login" not in address)
    staff.goto(shown["Admin"])
    expect(staff.get_by_text("Summit Notify").first).to_be_visible()
    assert failed == []

    demo.terminate()
    assert demo.wait(30) == 0

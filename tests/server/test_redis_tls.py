"""Wake-ups go over `rediss://` only to a server whose certificate is trusted and has its name."""

import subprocess
import sys

import pytest

from tests.support.commands import make_certificate
from tests.support.servers import program
from tests.support.stack import ROOT, Processes, clean_environment, eventually, free_port

pytestmark = pytest.mark.once
WAKE = "from summit_notify.celery import app; app.control.broadcast('wake')"


def test_celery_checks_the_certificate_and_the_name(tmp_path, request):
    (certificate, key), port, processes = make_certificate(tmp_path), free_port(), Processes(tmp_path)
    request.addfinalizer(processes.close)
    options = f"--port 0 --bind 127.0.0.1 --tls-port {port} --tls-auth-clients no".split()
    command = [program("redis-server"), *options, "--tls-cert-file", certificate, "--tls-key-file", key]
    server = processes.start("redis", command, None)
    eventually(lambda: "Ready to accept" in server.log_path.read_text())

    def fault(url):
        env = clean_environment(DATA_DIR=str(tmp_path), REDIS_URL=url)
        return subprocess.run([sys.executable, "-c", WAKE], env=env, cwd=ROOT, capture_output=True).stderr

    assert b"certificate verify failed" in fault(f"rediss://localhost:{port}/0")
    assert b"mismatch" in fault(f"rediss://127.0.0.1:{port}/0?ssl_ca_certs={certificate}")
    assert fault(f"rediss://localhost:{port}/0?ssl_ca_certs={certificate}") == b""

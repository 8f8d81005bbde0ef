"""docker-compose.yml with no Docker engine: its own commands and variables, as processes behind Caddy."""

import hmac
import http.client
import json
import os
import re
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest
import requests

from tests.factories import PASSWORD
from tests.support.commands import make_certificate
from tests.support.servers import OwnRedis, program
from tests.support.stack import ROOT, Stack, eventually, free_port
from tests.support.world import ANA, incoming

pytestmark = pytest.mark.once
MB = 1024 * 1024


def compose_config(folder):
    command = [program("docker-compose"), "--profile", "tls", "config", "--format", "json"]
    return subprocess.run(command, cwd=folder, env={"HOME": str(folder)}, capture_output=True, text=True)


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    folder, url = tmp_path_factory.mktemp("clone"), f"https://localhost:{free_port()}"
    (folder / "scripts").mkdir()
    for name in ("docker-compose.yml", "scripts/make-env"):
        shutil.copy(ROOT / name, folder / name)
    without_secrets = compose_config(folder)
    subprocess.run([folder / "scripts/make-env", url], check=True)
    env_file = folder / ".env"
    env_file.write_text(env_file.read_text().replace(url, f"{url}/"))  # As someone may edit it
    config = compose_config(folder)
    assert config.returncode == 0, config.stderr
    return SimpleNamespace(
        folder=folder, url=url, without_secrets=without_secrets, **json.loads(config.stdout)["services"]
    )


def test_the_compose_file_has_no_default_secret_and_publishes_no_database(clone):
    assert clone.without_secrets.returncode
    assert "run scripts/make-env" in clone.without_secrets.stderr
    assert (clone.folder / ".env").stat().st_mode & 0o777 == 0o600
    assert subprocess.run([clone.folder / "scripts/make-env", clone.url], capture_output=True).returncode == 1
    assert not any("ports" in service for service in (clone.postgres, clone.redis, clone.worker))
    assert [port["host_ip"] for port in clone.web["ports"]] == ["127.0.0.1"]
    assert clone.web["volumes"] == clone.worker["volumes"]
    assert all("healthcheck" in service for service in (clone.web, clone.worker, clone.postgres, clone.redis))
    assert re.findall(r"^USER (\w+)", (ROOT / "Dockerfile").read_text(), re.MULTILINE) == ["summit"]


@pytest.mark.parametrize(
    ("typed", "written"),
    [
        ("https://notify.example.com/", "https://notify.example.com"),
        ("http://[::1]:8000//", "http://[::1]:8000"),
        ("https://example.com/notify", None),
        ("https://example.com/?a", None),
        ("https://a.example.com b.example.com", None),
        ("https:///", None),
    ],
)
def test_make_env_writes_an_origin_or_nothing(tmp_path, typed, written):
    (tmp_path / "scripts").mkdir()
    done = subprocess.run([shutil.copy(ROOT / "scripts/make-env", tmp_path / "scripts"), typed])
    if written:
        assert f"PUBLIC_URL={written}\n" in (tmp_path / ".env").read_text()
    else:
        assert done.returncode == 2
        assert not (tmp_path / ".env").exists()


def start_proxy(stack, clone):
    """The real Caddyfile, on loopback and with a certificate made here in place of a public one."""
    folder = clone.folder
    certificate, key = make_certificate(folder)
    env = {"HOME": str(folder), "PATH": os.environ["PATH"], **clone.proxy["environment"]}
    *shell, script = clone.proxy["command"]
    script = script.replace("$$", "$").replace("caddy run", f"{program('caddy')} adapt")
    adapted = subprocess.check_output([*shell, script.replace("/etc/caddy", str(ROOT))], env=env, text=True)
    config = json.loads(adapted.replace("web:8000", f"127.0.0.1:{stack.port}"))
    [server] = config["apps"]["http"]["servers"].values()
    server["listen"] = [f"127.0.0.1{port}" for port in server["listen"]]
    server |= {
        "automatic_https": {"disable": True},
        "tls_connection_policies": [{}],
        "protocols": ["h1", "h2"],
    }
    config["apps"]["tls"] = {
        "certificates": {"load_files": [{"certificate": str(certificate), "key": str(key)}]}
    }
    (folder / "caddy.json").write_text(json.dumps(config))
    stack.processes.start("proxy", [program("caddy"), "run", "--config", folder / "caddy.json"], env)
    return str(certificate)


@pytest.fixture(scope="module")
def site(clone):
    if not os.environ.get("DATABASE_URL"):
        pytest.skip("DATABASE_URL is not set")
    variables = {k: v for k, v in clone.web["environment"].items() if k not in ("DATABASE_URL", "REDIS_URL")}
    with (
        OwnRedis() as redis,
        Stack(
            clone.folder,
            database_url=os.environ["DATABASE_URL"],
            redis_url=redis.url,
            METRICS_TOKEN="scrape",
            **variables,
        ) as stack,
    ):

        def here(command):
            """Only the program's path and the address differ from a container's."""
            name, *rest = (
                word.replace("0.0.0.0", "127.0.0.1").replace("8000", str(stack.port)) for word in command
            )
            return [*{"summit-notify": stack.command, "python": [sys.executable]}[name], *rest]

        def is_healthy(service):
            return (
                subprocess.run(
                    here(service["healthcheck"]["test"][1:]), env=stack.env, capture_output=True
                ).returncode
                == 0
            )

        stack.connected = stack.connect()
        assert not is_healthy(clone.web)
        assert not is_healthy(clone.worker)
        for name in ("web", "worker"):
            stack.processes.start(name, here(getattr(clone, name)["command"]), stack.env)
        stack.certificate, stack.public_url, stack.redis = start_proxy(stack, clone), clone.url, redis
        stack.key = stack.create_key()
        stack.run(
            "create-user",
            "--tenant",
            "shop",
            "--email",
            "ana@example.com",
            "--role",
            "admin",
            NEW_USER_PASSWORD=PASSWORD,
        )
        eventually(lambda: is_healthy(clone.web) and is_healthy(clone.worker), timeout=120, every=0.5)
        yield stack


def browser(site):
    session = requests.Session()
    session.verify, session.trust_env = site.certificate, False
    return session


def sign_in(site, session, email, password):
    page = session.get(f"{site.public_url}/admin/")
    form = {"login": email, "password": password, "csrfmiddlewaretoken": session.cookies["csrftoken"]}
    return session.post(page.url, form, headers={"Origin": site.public_url})


def webhook(site, text):
    message = incoming(text)
    change = {
        "field": "messages",
        "value": {"metadata": {"phone_number_id": site.connected["number"]}, "messages": [message]},
    }
    body = json.dumps({"entry": [{"id": site.connected["waba_id"], "changes": [change]}]}).encode()
    return body, {"X-Hub-Signature-256": "sha256=" + hmac.digest(b"the-app-secret", body, "sha256").hex()}


def test_the_deploy_check_is_clean(site):
    assert "no issues (0 silenced)" in site.run("check", "--deploy", "--fail-level", "WARNING").stdout


def test_an_admin_signs_in_over_https(site):
    session = browser(site)
    page = sign_in(site, session, "ana@example.com", PASSWORD)
    assert page.status_code == 200
    assert page.url == f"{site.public_url}/admin/"
    assert "max-age=31536000" in page.headers["Strict-Transport-Security"]
    assert {cookie.name: cookie.secure for cookie in session.cookies} == {
        "csrftoken": True,
        "sessionid": True,
    }
    assert session.get(f"{site.public_url}/static/signin/signin.css").status_code == 200
    assert site.http.request("GET", f"{site.url}/admin/").headers["Location"].startswith("https://")


def test_a_chunked_message_arrives_is_answered_and_is_in_no_log(site):
    session, (body, signature) = browser(site), webhook(site, "mi diagnóstico")
    path = site.connected["webhook_path"]
    assert (
        session.post(site.public_url + path, iter([body[:50], body[50:]]), headers=signature).status_code
        == 200
    )
    api, key = f"{site.public_url}/api/v1/whatsapp-conversations", {"X-API-Key": site.key}
    [conversation] = eventually(
        lambda: session.get(api, params={"q": ANA}, headers=key).json()["conversations"]
    )
    site.meta.write(site.connected["number"], phone=ANA, text="Abre la ventana")
    reply = iter([b'{"text": "su re', b'sultado"}'])
    assert session.post(f"{api}/{conversation['id']}/reply", reply, headers=key).status_code == 202
    eventually(lambda: [entry for entry in site.meta.log() if entry["outcome"] == "delivered"])

    unreadable = body.replace(b'"timestamp": "', b'"timestamp": "x')
    signature = {
        "X-Hub-Signature-256": "sha256=" + hmac.digest(b"the-app-secret", unreadable, "sha256").hex()
    }
    session.post(site.public_url + path, unreadable, headers=signature)
    worker_log = site.processes.folder / "worker.log"
    eventually(lambda: "kept for an admin" in worker_log.read_text())
    assert all(json.loads(line)["time"] for line in worker_log.read_text().splitlines()[1:])
    for private in (ANA[1:], "diagn", "resultado", site.key, "token-2000", "the-app-secret", PASSWORD):
        assert private not in site.processes.logs()


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize(("size", "status"), [(4 * MB, 200), (4 * MB + 1, 413)])
def test_a_body_is_taken_up_to_the_limit(site, chunked, size, status):
    body = b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}'.ljust(size)
    headers = {"X-API-Key": site.key, "Content-Type": "application/json"}
    answer = site.http.request(
        "POST", f"{site.url}/mcp", body=iter([body]) if chunked else body, headers=headers
    )
    assert answer.status == status
    assert status == 200 or "limit of 4 MB" in answer.json()["error"]["message"]


def test_an_upload_past_the_limit_is_refused_before_it_is_sent(site):
    connection = http.client.HTTPConnection("127.0.0.1", site.port, timeout=30)
    headers = {"Content-Type": "multipart/form-data; boundary=x", "Content-Length": str(102 * MB)}
    connection.request("POST", "/api/v1/campaigns", headers=headers)
    assert connection.getresponse().status == 413
    connection.close()


def test_metrics_are_served_only_behind_the_proxy(site):
    token = {"Authorization": "Bearer scrape"}
    assert browser(site).get(f"{site.public_url}/metrics", headers=token).status_code == 404
    assert b"summit_notify_workers 1.0" in site.http.request("GET", f"{site.url}/metrics", headers=token).data


def test_throttling_holds_with_redis_frozen_and_a_forged_forwarded_address(site):
    site.redis.freeze()
    try:
        for n in range(11):
            session = browser(site)
            session.headers["X-Forwarded-For"] = f"192.0.2.{n}"
            page = sign_in(site, session, f"nobody{n}@example.com", "wrong")
            assert n or "password is wrong" in page.text
        assert "Too many failed attempts" in page.text
    finally:
        site.redis.thaw_and_empty()

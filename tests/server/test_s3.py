"""Media on a local S3 server, rclone's, which checks signatures."""

import os
import socket
from contextlib import suppress
from datetime import timedelta
from zipfile import ZipFile

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import CommandError

from conversations import clock
from conversations.models import MediaFile
from tests.server.test_settings import load
from tests.support.api import Api
from tests.support.commands import PDF, run, send_pdf
from tests.support.servers import program
from tests.support.silent import assert_waiting_holds_up_no_request
from tests.support.stack import Processes, eventually, free_port
from tests.support.world import ANA

pytestmark = pytest.mark.once


def is_listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


@pytest.fixture
def bucket(tmp_path, settings, monkeypatch):
    """The folder in which the server keeps the bucket. `bucket.sign_with(secret)` configures the product."""
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    folder, port, processes = tmp_path / "s3/media", free_port(), Processes(tmp_path)
    folder.mkdir(parents=True)
    command = [
        program("rclone"),
        "serve",
        "s3",
        folder.parent,
        "--addr",
        f"127.0.0.1:{port}",
        "--auth-key",
        "summit,right",
    ]
    processes.start("s3", command, {"HOME": str(tmp_path), "PATH": os.defpath})

    class Bucket:
        def sign_with(self, secret):
            place = {"S3_BUCKET": "media", "S3_ENDPOINT_URL": f"http://127.0.0.1:{port}"}
            settings.STORAGES = load(**place, S3_ACCESS_KEY_ID="summit", S3_SECRET_ACCESS_KEY=secret)[
                "STORAGES"
            ]

        def files(self):
            return [path for path in folder.rglob("*") if path.is_file()]

    try:
        eventually(lambda: is_listening(port))
        Bucket().sign_with("right")
        yield Bucket()
    finally:
        processes.close()


def download(shop, conversation, **headers):
    path = shop.history(conversation)[0]["payload"]["download_path"]
    return Api(shop.key).client.get(path, headers=headers)


@pytest.mark.django_db(transaction=True)
def test_a_file_is_copied_served_backed_up_exported_and_erased(shop, bucket, tmp_path):
    conversation = send_pdf(shop)
    assert [path.read_bytes() for path in bucket.files()] == [PDF]
    assert download(shop, conversation).getvalue() == PDF
    assert download(shop, conversation, Range="bytes=70000-70009").getvalue() == PDF[70000:70010]
    who = ("--tenant", shop.tenant.slug, "--phone", ANA)
    run("backup", tmp_path / "all.zip")
    run("export-customer", *who, tmp_path / "ana.zip")
    for archive in (ZipFile(tmp_path / "all.zip"), ZipFile(tmp_path / "ana.zip")):
        assert PDF in map(archive.read, archive.namelist())
    run("erase-customer", *who, "--yes")
    assert bucket.files() == []

    run("flush", "--no-input")
    run("restore", tmp_path / "all.zip")
    assert download(shop, conversation).getvalue() == PDF
    MediaFile.objects.update(file="no/such/object")
    assert download(shop, conversation).status_code == 404


def test_while_the_storage_refuses_nothing_is_lost(world, shop, bucket, time_machine, caplog):
    bucket.sign_with("wrong")
    conversation = send_pdf(shop)
    assert "S3 storage failed" in caplog.text
    assert Api(shop.key).upload(conversation, PDF, "a.pdf", status=503)["code"] == "storage_failed"
    bucket.sign_with("right")
    time_machine.move_to(clock.now() + timedelta(seconds=5))
    world.work()
    assert download(shop, conversation).getvalue() == PDF

    bucket.sign_with("wrong")
    assert download(shop, conversation).status_code == 503
    with pytest.raises(CommandError, match="workers will keep trying"):
        run("erase-customer", "--tenant", shop.tenant.slug, "--phone", ANA, "--yes")
    bucket.sign_with("right")
    run("prune")
    assert (bucket.files(), MediaFile.objects.count()) == ([], 0)


@pytest.mark.parametrize(
    "call", [lambda: default_storage.open("a"), lambda: default_storage.save("a", ContentFile(PDF))]
)
def test_requests_that_wait_for_a_silent_storage_hold_up_no_other(settings, monkeypatch, call):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(10)  # Less than the storage's own patience
        place = {"S3_BUCKET": "media", "S3_ENDPOINT_URL": f"http://127.0.0.1:{silent.getsockname()[1]}"}
        settings.STORAGES = load(**place, S3_ACCESS_KEY_ID="summit", S3_SECRET_ACCESS_KEY="any")["STORAGES"]
        assert_waiting_holds_up_no_request(call, silent)

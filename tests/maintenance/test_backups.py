import json
import os
import shutil
import subprocess
from zipfile import ZipFile

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from conversations.maintenance import tables
from conversations.models import Campaign, Event, MediaFile, Notification, Tenant
from conversations.services.campaigns import controls
from tests.support import campaigns
from tests.support.commands import PDF, copy_zip, run, send_pdf
from tests.support.stack import Stack, eventually
from tests.support.world import ANA, incoming

# A backup reads in a transaction of its own.
pytestmark = pytest.mark.django_db(transaction=True)


def everything():
    return {
        table: list(model._base_manager.order_by("pk").values())
        for table, model in tables.models_by_table().items()
        if table != "conversations_lock"
    }


def lose_everything(media_folder):
    call_command("flush", interactive=False)
    shutil.rmtree(media_folder, ignore_errors=True)


def test_a_restore_gives_back_every_value_and_file_and_work_goes_on(world, shop, media_folder, tmp_path):
    shop.add_staff("admin", name="Begoña 😀")
    conversation = send_pdf(shop)
    campaigns.draft(shop, campaigns.people(3))
    shop.reply(conversation, 'Línea\n"dos"')
    shop.post_body(b"\xff not JSON")
    shop.post(shop.change(messages=[incoming("En espera")]), apply=False)
    before = everything()
    run("backup", tmp_path / "all.zip")
    lose_everything(media_folder)

    assert run("restore", tmp_path / "all.zip", "--resume-sending") == "Restored.\n"
    assert everything() == before
    assert MediaFile.objects.get().file.read() == PDF
    shop.add_staff()  # Its id follows the restored ones.
    world.work()
    assert len(shop.delivered()) == 1
    assert "En espera" in [message["payload"].get("body") for message in shop.history(conversation)]


def test_what_went_out_after_the_backup_does_not_go_again(world, shop, media_folder, tmp_path):
    conversation = shop.write()
    world.work()
    shop.reply(conversation)
    controls.start(shop.agent, campaigns.draft(shop, campaigns.people(2, first=5)).id)
    run("backup", tmp_path / "all.zip")
    campaigns.run(world)
    last_read = max(Event.objects.values_list("sequence", flat=True))
    lose_everything(media_folder)

    said = run("restore", tmp_path / "all.zip")
    assert "marked unknown: 1" in said and "paused: 1" in said
    campaigns.run(world)
    assert len(shop.delivered()) == 3
    assert (Notification.objects.get().status, Campaign.objects.get().status) == ("unknown", "paused")
    assert Event.objects.filter(type="notification.status").get().sequence > last_read


def test_a_restore_refuses_what_would_lose_or_damage_data(shop, media_folder, tmp_path):
    good = tmp_path / "all.zip"
    run("backup", good)
    with pytest.raises(CommandError, match="exists"):
        run("backup", good)
    with pytest.raises(CommandError, match="has tenants"):
        run("restore", good)
    lose_everything(media_folder)

    data = good.read_bytes()
    flipped = ZipFile(good).getinfo("tables/conversations_whatsappaccount.jsonl").header_offset + 150
    (tmp_path / "cut.zip").write_bytes(data[:-200])
    (tmp_path / "flipped.zip").write_bytes(
        data[:flipped] + bytes([data[flipped] ^ 255]) + data[flipped + 1 :]
    )
    manifest = json.loads(ZipFile(good).read("manifest.json"))
    for name, migrations in [("newer", {"conversations": "9999_later"}), ("newer_app", {"later": "0001"})]:
        newer = {**manifest, "migrations": manifest["migrations"] | migrations}
        copy_zip(good, tmp_path / f"{name}.zip", {"manifest.json": json.dumps(newer)})
    copy_zip(good, tmp_path / "short.zip", {"tables/conversations_message.jsonl": None})
    copy_zip(good, tmp_path / "foreign.zip", {"manifest.json": "[]"})
    ZipFile(tmp_path / "other.zip", "w").close()
    for name, cause in [
        ("cut", "not a zip"),
        ("flipped", "Cannot restore"),
        ("newer", "A newer release"),
        ("newer_app", "A newer release"),
        ("short", "conversations_message is missing"),
        ("foreign", "not made by"),
        ("other", "not made by"),
        ("absent", "No such file"),
    ]:
        with pytest.raises(CommandError, match=cause):
            run("restore", tmp_path / f"{name}.zip")
        assert not Tenant.objects.exists()


def test_a_database_of_a_newer_release_is_not_backed_up_in_part(shop, tmp_path):
    recorder = MigrationRecorder(connection)
    recorder.record_applied("conversations", "9999_later")
    try:
        with pytest.raises(CommandError, match="A newer release"):
            run("backup", tmp_path / "all.zip")
    finally:
        recorder.record_unapplied("conversations", "9999_later")
    assert list(tmp_path.iterdir()) == []


def test_a_backup_names_a_file_that_is_missing(shop, media_folder, tmp_path):
    send_pdf(shop)
    shutil.rmtree(media_folder)
    assert MediaFile.objects.get().file.name in run("backup", tmp_path / "all.zip")


@pytest.mark.once
def test_moving_from_sqlite_to_postgresql(tmp_path_factory):
    if not os.environ.get("DATABASE_URL"):
        pytest.skip("DATABASE_URL is not set")
    old_folder, new_folder = tmp_path_factory.mktemp("sqlite"), tmp_path_factory.mktemp("postgresql")
    with Stack(old_folder) as old:
        number = old.connect()["number"]
        key = old.start().create_key()
        media = old.meta.add_media(PDF, "application/pdf")
        old.meta.write(number, phone=ANA, name="Ana Muñoz", message={"type": "document", "document": media})
        [conversation] = eventually(lambda: old.tool(key, "list_conversations")["conversations"])
        [message] = old.tool(key, "get_conversation_messages", id=conversation["id"])["messages"]

        def download(stack):
            return stack.http.request(
                "GET", stack.url + message["payload"]["download_path"], headers={"X-API-Key": key}
            )

        eventually(lambda: download(old).status == 200)
        backup = subprocess.run(
            [*old.command, "backup", "-"], env=old.env, capture_output=True, check=True
        ).stdout
        old.processes.kill(old.web)

        keys = json.loads((old_folder / "data/secrets.json").read_text())
        with Stack(
            new_folder,
            database_url=os.environ["DATABASE_URL"],
            WHATSAPP_GRAPH_URL=old.env["WHATSAPP_GRAPH_URL"],
        ) as new:
            command = [*new.command, "restore", "-", "--resume-sending"]
            restored = subprocess.run(command, env=new.env, input=backup, capture_output=True, check=True)
            assert b"ENCRYPTION_KEYS" in restored.stderr
            new.env |= keys
            new.start()
            assert new.tool(key, "list_conversations", q="munoz")["conversations"] == [conversation]
            assert download(new).data == PDF
            new.tool(key, "reply_to_conversation", id=conversation["id"], text="Recibido")
            eventually(lambda: [entry for entry in old.meta.log() if entry["outcome"] == "delivered"])

"""A restore runs the migrations that came after its backup, whatever they do."""

import shutil
from importlib import import_module
from pathlib import Path
from uuid import uuid4
from zipfile import ZipFile

import pytest
from django.core.management import CommandError
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from conversations.maintenance import versions
from conversations.models import Tenant
from summit_notify import schema
from tests.support.commands import copy_zip, run
from tests.upgrades.support import RELEASES, Fixture, blank_database

pytestmark = pytest.mark.once

FIXTURE = Fixture(RELEASES / "0.1.0-sqlite")
BACKUP = FIXTURE.backup
MIGRATION = """
from django.db import migrations, models

def rename(apps, schema_editor):
    for label in apps.get_model("conversations", "Label").objects.all():
        label.title = label.name.lower()
        label.save()
        type(label).objects.create(tenant_id=label.tenant_id, name="added", title="added")
    if apps.get_model("conversations", "Tenant").objects.filter(name="unlucky").exists():
        raise ValueError("The migration failed.")

class Migration(migrations.Migration):
    dependencies = [("conversations", {previous!r})]
    operations = [{operations}]
"""
LATER_OPERATIONS = [
    'migrations.AddField("label", "title", models.TextField(default=""))',
    "migrations.RunPython(rename, migrations.RunPython.noop)",
    'migrations.RenameField("label", "title", "caption")',
]


@pytest.fixture
def later_release(transactional_db, settings, tmp_path, monkeypatch):
    """Today's migrations and three more, applied to an empty database."""
    package = f"migrations_{uuid4().hex}"
    shutil.copytree(Path(import_module("conversations.migrations").__file__).parent, tmp_path / package)
    previous = versions.current()["conversations"]
    for number, operations in enumerate(LATER_OPERATIONS, start=9000):
        source = MIGRATION.format(previous=previous, operations=operations)
        previous = f"{number}_later"
        (tmp_path / package / f"{previous}.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    settings.MIGRATION_MODULES = {"conversations": package}
    settings.MEDIA_ROOT = tmp_path / "media"
    with blank_database():
        schema.migrate()
        yield


def query(sql):
    with connection.cursor() as cursor:
        cursor.execute(sql)
        return cursor.fetchall()


def test_a_restore_is_migrated_whole_or_changes_nothing(later_release, tmp_path, time_machine):
    time_machine.move_to(FIXTURE.made_at)  # What counts as possibly sent depends on the time.
    tenants = "tables/conversations_tenant.jsonl"
    with ZipFile(BACKUP) as archive:
        unlucky = archive.read(tenants).replace(b'"tienda","tienda"', b'"tienda","unlucky"')
    copy_zip(BACKUP, tmp_path / "unlucky.zip", {tenants: unlucky})
    copy_zip(BACKUP, tmp_path / "orphans.zip", {tenants: b""})
    applied = MigrationRecorder(connection).applied_migrations().keys()
    for name, error in [("unlucky", ValueError), ("orphans", CommandError)]:
        with pytest.raises(error):
            run("restore", tmp_path / f"{name}.zip")
        assert not Tenant.objects.exists()
        assert query("SELECT caption FROM conversations_label") == []
        assert MigrationRecorder(connection).applied_migrations().keys() == applied

    said = run("restore", BACKUP)
    assert "marked unknown: 4" in said
    assert "paused: " in said
    assert query("SELECT caption FROM conversations_label ORDER BY 1") == [("added",), ("vip",)]
    assert schema.is_current()

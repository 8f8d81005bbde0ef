import gzip
import json
import sqlite3
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from zipfile import ZipFile

from django.contrib.contenttypes.models import ContentType
from django.db import connection

RELEASES = Path(__file__).with_name("releases")


class Fixture:
    """What make_fixture.py wrote for one release, on one database."""

    def __init__(self, folder):
        self.name, self.backup = folder.name, folder / "backup.zip"
        self.facts = json.loads((folder / "facts.json").read_text())
        self.made_at = datetime.fromisoformat(self.facts["made_at"])
        self._folder = folder

    def answers(self):
        return json.loads(self._unzip("answers.json.gz"))

    def rows_by_table(self):
        """Read without the product's code."""
        with ZipFile(self.backup) as archive:
            return {
                table: [
                    dict(zip(columns, json.loads(line), strict=True))
                    for line in archive.read(f"tables/{table}.jsonl").splitlines()
                ]
                for table, columns in json.loads(archive.read("manifest.json"))["columns"].items()
            }

    def load_database(self):
        script = self._unzip("database.sql.gz")
        if connection.vendor == "sqlite":
            with closing(sqlite3.connect(connection.settings_dict["NAME"])) as database:
                database.executescript(script)
        else:
            with connection.cursor() as cursor:
                cursor.execute(script)
            connection.close()  # The script changed the session's settings.

    def unpack_media(self, media_folder):
        with ZipFile(self.backup) as archive:
            archive.extractall(media_folder.parent, [n for n in archive.namelist() if n.startswith("media/")])

    def _unzip(self, name):
        return gzip.decompress((self._folder / name).read_bytes()).decode()


@contextmanager
def blank_database():
    """Points Django at a database with no tables, so that a failed migration spoils no other test."""
    usual = connection.settings_dict["NAME"]
    blank = f"{usual}_blank"
    _on_postgresql(f"CREATE DATABASE {blank}")
    _connect_to(blank)
    try:
        yield
    finally:
        _connect_to(usual)
        _on_postgresql(f"DROP DATABASE {blank} WITH (FORCE)")
        if connection.vendor == "sqlite":
            Path(blank).unlink(missing_ok=True)


def _connect_to(name):
    connection.close()
    connection.settings_dict["NAME"] = name
    ContentType.objects.clear_cache()


def _on_postgresql(statement):
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(statement)

"""A backup's manifest, which says what schema its tables have."""

from typing import NamedTuple
from zipfile import ZipFile

import orjson

from conversations import clock
from conversations.maintenance import tables, versions
from conversations.services.common.refusals import Refusal

NAME = "manifest.json"
# Release 0.1.0 wrote no migrations into its manifests. These were its latest.
FIRST_VERSION = {
    "account": "0009_emailaddress_unique_primary_email",
    "admin": "0003_logentry_add_action_flag_choices",
    "auth": "0012_alter_user_first_name_max_length",
    "contenttypes": "0002_remove_content_type_name",
    "conversations": "0002_search_indexes",
    "mfa": "0003_authenticator_type_uniq",
    "sessions": "0001_initial",
    "socialaccount": "0006_alter_socialaccount_extra_data",
}


class Manifest(NamedTuple):
    version: versions.Version
    columns: dict[str, list[str]]  # By table, in the order of a row's values


def write(archive: ZipFile) -> None:
    columns = {table: tables.columns(model) for table, model in tables.models_by_table().items()}
    manifest = {"made_at": clock.now(), "migrations": versions.current(), "columns": columns}
    archive.writestr(NAME, orjson.dumps(manifest))


def read(archive: ZipFile) -> Manifest:
    try:
        written = orjson.loads(archive.read(NAME))
        manifest = Manifest(dict(written.get("migrations", FIRST_VERSION)), dict(written["columns"]))
    except (KeyError, ValueError, TypeError, AttributeError):
        raise Refusal("not_a_backup", "This file was not made by `backup`.") from None
    if not versions.is_known(manifest.version):
        raise Refusal("newer_backup", "A newer release made this backup. Upgrade, then restore it.")
    return manifest

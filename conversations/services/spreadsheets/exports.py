"""Hands a table to someone as a CSV file, and leaves a trace of that."""

from collections.abc import Iterable, Sequence
from tempfile import SpooledTemporaryFile
from typing import IO, Any, NamedTuple

from django.utils.text import slugify

from conversations.models import Tenant
from conversations.services.common import audit
from conversations.services.common.actors import Actor
from conversations.services.spreadsheets.writing import as_csv


class Export(NamedTuple):
    filename: str
    file: IO[bytes]


def export(actor: Actor, tenant: Tenant, name: str, rows: Iterable[Sequence[Any]]) -> Export:
    # Written out first: a slow download then holds no query open, and a fault is not a short file.
    file = SpooledTemporaryFile(max_size=1 << 20)  # noqa: SIM115 - the response closes it
    for chunk in as_csv(rows, tenant.country):
        file.write(chunk)
    file.seek(0)
    filename = f"{slugify(name)[:100]}.csv"
    audit.record(audit.Action.EXPORTED, tenant_id=tenant.id, by=actor, detail=filename)
    return Export(filename, file)

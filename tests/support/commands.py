import subprocess
from io import StringIO
from zipfile import ZipFile

import orjson
from django.core.management import call_command

from conversations.maintenance import tables
from tests.support.world import ANA

PDF = b"%PDF-1.4 " + bytes(range(256)) * 400


def run(*arguments):
    """A management command, in this process. Returns all that it printed."""
    call_command(
        arguments[0].replace("-", "_"), *map(str, arguments[1:]), stdout=(said := StringIO()), stderr=said
    )
    return said.getvalue()


def copy_zip(source, target, replaced):
    """An entry that is replaced by None is left out."""
    with ZipFile(source) as original, ZipFile(target, "w") as copy:
        for name in original.namelist():
            if (content := replaced.get(name, original.read(name))) is not None:
                copy.writestr(name, content)


def make_certificate(folder):
    """A self-signed one for localhost, and its key."""
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost"
    request += " -addext subjectAltName=DNS:localhost"
    subprocess.run(
        ["openssl", *request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True
    )
    return certificate, key


def send_pdf(shop, phone=ANA, **fields):
    media = shop.meta.add_media(PDF, "application/pdf")
    message = {"type": "document", "document": {**media, "filename": "../factura.pdf"}}
    conversation = shop.write(phone=phone, message=message, **fields)
    shop.world.work()
    return conversation


def tables_that_mention(*words):
    """Looks in every column of every table, whatever its type."""

    def as_text(model):
        rows = list(model._base_manager.values_list())
        return orjson.dumps(rows, default=lambda value: str(bytes(value))).decode().lower()

    found = {table: as_text(model) for table, model in tables.models_by_table().items()}
    return {
        table.removeprefix("conversations_")
        for table, text in found.items()
        if any(w.lower() in text for w in words)
    }

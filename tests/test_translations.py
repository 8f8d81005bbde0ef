"""Every text that staff see has its Spanish, in the compiled catalog that ships."""

import shutil
import subprocess
import sys

import pytest
from babel.messages.mofile import read_mo
from babel.messages.pofile import read_po

from tests.support.servers import program
from tests.support.stack import ROOT, clean_environment

CATALOG = "summit_notify/locale/es/LC_MESSAGES/django"


def texts(path):
    with path.open("rb") as file:
        catalog = (read_po if path.suffix == ".po" else read_mo)(file)
    found = set()
    for message in catalog:
        english = message.id[0] if message.pluralizable else message.id
        spanish = tuple(message.string) if message.pluralizable else (message.string,)
        if english:  # Not the header
            found.add((english, spanish))
    return found


def test_the_compiled_catalog_is_whole_and_current():
    written = texts(ROOT / f"{CATALOG}.po")
    assert [english for english, spanish in written if not all(spanish)] == []
    assert texts(ROOT / f"{CATALOG}.mo") == written


@pytest.mark.once
def test_the_catalog_has_every_text_in_the_source(tmp_path):
    program("xgettext")
    for folder in ("conversations", "mcp_endpoint", "summit_notify", "templates", "scripts", "tests"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "manage.py", tmp_path)
    subprocess.run([tmp_path / "scripts/translate"], check=True, env=clean_environment(PYTHON=sys.executable))
    assert texts(tmp_path / f"{CATALOG}.po") - texts(ROOT / f"{CATALOG}.po") == set()

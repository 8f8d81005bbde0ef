"""The manual points only at what exists."""

import re

import pytest

from tests.support.stack import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
SOURCE = ("summit_notify", "conversations", "mcp_endpoint", "templates", "tests", "scripts", "benchmarks")
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


@each_page
def test_named_files_exist(page):
    paths = re.findall(rf"`((?:{'|'.join(SOURCE)})/[\w./-]*)", prose(page))
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_the_architecture_names_every_package():
    text = (ROOT / "docs/architecture.md").read_text()
    packages = [
        f"{path.parent.relative_to(ROOT)}/"
        for top in SOURCE[:3]
        for path in ROOT.glob(f"{top}/*/__init__.py")
    ]
    assert "conversations/services/" in packages
    assert [package for package in packages if f"`{package}`" not in text] == []

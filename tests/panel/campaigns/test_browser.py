"""A campaign's pages as people use them: two tabs, double clicks and a cut connection."""

import pytest
from playwright.sync_api import expect

from tests.factories import PASSWORD
from tests.support.stack import eventually

pytestmark = pytest.mark.once
FILE = "N°;Nombre;Celular;Fecha;Hora\n1;María;0990000001;lunes;8:00\n2;Luis;0990000002;lunes;15:30"


def test_a_campaign_does_only_what_its_page_showed(stack, chromium):
    stack.connect()
    user = ("--tenant", "shop", "--email", "eva@example.com", "--role", "supervisor")
    stack.run("create-user", *user, NEW_USER_PASSWORD=PASSWORD)
    stack.start()
    browser, faults = chromium.new_context(locale="en-US"), []
    browser.on("dialog", lambda dialog: dialog.accept())
    browser.on("weberror", lambda error: faults.append(error.error))
    page, other = browser.new_page(), browser.new_page()
    page.goto(f"{stack.url}/campaigns/")
    page.fill("[name=login]", "eva@example.com")
    page.fill("[name=password]", PASSWORD)
    page.press("[name=password]", "Enter")
    page.get_by_role("link", name="New campaign").click()
    page.select_option("[name=template]", label="recordatorio_cita (es)")
    page.set_input_files("#file", {"name": "citas.csv", "mimeType": "text/csv", "buffer": FILE.encode()})
    page.get_by_role("button", name="See the preview").click()
    expect(page.locator("#previews")).to_contain_text("Hola María, te recordamos tu cita del lunes.")

    other.goto(page.url)
    other.select_option("#column-2", label="Columns and text…")
    other.get_by_role("button", name="Fecha").click()
    other.keyboard.type(" a las ")
    other.get_by_role("button", name="Hora").click()
    expect(other.get_by_role("button", name="Send now")).to_be_disabled()
    other.get_by_role("button", name="Update the preview").click()
    expect(other.locator("#previews")).to_contain_text("lunes a las 8:00")

    page.get_by_role("button", name="Send now to 2").click()
    expect(page.locator(".toast")).to_contain_text("has changed")
    expect(page.locator("#previews")).to_contain_text("lunes a las 8:00")
    assert stack.meta.log_count()["total"] == 0

    stack.meta.add_fault("error", code=131030)
    page.get_by_label("Your phone").fill("0980000077")
    page.get_by_role("button", name="Send me a test").dblclick(delay=80)
    expect(page.locator("#test")).to_contain_text("was not delivered", timeout=30_000)
    assert stack.meta.log_count()["total"] == 1

    page.get_by_label("Later, in").fill("2099-01-01T09:00")
    page.get_by_label("Later, in").press("Enter")
    expect(page.locator("#deadline")).to_contain_text("Not after 4 Jan 2099, 09:00")
    page.get_by_role("button", name="Pause").dblclick(delay=200)  # Resume appears under the pointer.
    expect(page.locator(".page-header .badge")).to_have_text("Paused")
    page.get_by_role("button", name="Resume").click()

    stack.meta.add_fault("error", code=131026, to="593990000002")
    page.get_by_role("button", name="Start now").click()
    page.get_by_role("link", name="Failed").click(timeout=60_000)
    page.get_by_role("button", name="Send again to 1").click()
    eventually(lambda: stack.meta.log_count().get("delivered") == 2, timeout=60)
    expect(page.locator("#progress")).to_contain_text("2 Read", timeout=30_000)

    browser.set_offline(True)
    expect(page.locator("#outdated")).to_be_visible(timeout=30_000)
    assert not faults

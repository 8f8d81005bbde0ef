import pytest

from tests.factories import PASSWORD
from tests.support.campaigns import people

pytestmark = pytest.mark.once
SCROLLS_SIDEWAYS = """[...document.querySelectorAll("html, main, .page, .table-wrap:not(details *)")]
    .filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.className || box.tagName)"""
CRAMPED = """[...document.querySelectorAll(".report td > span")].filter((words) => {
    const range = new Range();
    range.selectNodeContents(words);
    const lines = range.getClientRects(), bar = words.previousElementSibling?.getBoundingClientRect();
    return bar ? lines[0].left - bar.right < 4 : words.closest("details") && lines.length > 1;
}).map((words) => words.textContent)"""


def test_no_campaign_or_report_page_scrolls_sideways_on_a_phone(stack, chromium):
    stack.connect()
    user = ("--tenant", "shop", "--email", "eva@example.com", "--role", "supervisor")
    stack.run("create-user", *user, NEW_USER_PASSWORD=PASSWORD)
    key = stack.create_key()
    stack.start()
    file = ("Recordatorio_de_citas_de_enero_sucursal_norte.csv", people(3) + "Arruinado,5.9399E+11")
    draft = stack.http.request(
        "POST",
        f"{stack.url}/api/v1/campaigns",
        headers={"X-API-Key": key},
        fields={"file": file, "template": "seguimiento"},
    ).json()

    page = chromium.new_page(locale="es-EC", viewport={"width": 360, "height": 740})
    page.goto(f"{stack.url}/campaigns/")
    page.fill("[name=login]", "eva@example.com")
    page.fill("[name=password]", PASSWORD)
    page.press("[name=password]", "Enter")
    page.wait_for_selector(".table")
    for path in ("campaigns/", "campaigns/new/", f"campaigns/{draft['id']}/", "reports/"):
        assert page.goto(f"{stack.url}/company/shop/{path}").ok
        assert page.evaluate(SCROLLS_SIDEWAYS) == [], path

    for summary in page.locator("summary").all():
        summary.click()
    assert page.evaluate(SCROLLS_SIDEWAYS) == []
    assert page.evaluate(CRAMPED) == []

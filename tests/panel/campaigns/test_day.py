"""A supervisor's day, in a browser and on real processes: a campaign, an opt-out and the reports."""

import csv
import re
from collections import Counter

import pytest
from playwright.sync_api import expect

from tests.factories import PASSWORD
from tests.support.stack import eventually

pytestmark = [pytest.mark.once, pytest.mark.timeout(420)]  # It takes minutes on a busy machine.
PEOPLE = 3000
OPTS_OUT, ONLY_ASKS = "+593990000001", "+593990000002"


def spreadsheet():
    good = [f"Begoña {n};099{n:07};05/01/2027" for n in range(1, PEOPLE + 1)]
    bad = ["Begoña 3;+593 99 000 0003;05/01/2027", "Arruinado;5,9399E+11;06/01/2027"]
    lines = ["Citas de enero;;", "", "NOMBRE;Teléfono;Fecha", *good, *bad]
    return {"name": "citas.csv", "mimeType": "text/csv", "buffer": "\r\n".join(lines).encode("cp1252")}


def download(page, link):
    with page.expect_download() as event:
        link.click()
    return list(csv.reader(event.value.path().read_text("utf-8-sig").splitlines(), delimiter=";"))


def test_a_campaign_from_excel_through_a_killed_worker_and_its_reports(stack, chromium):
    number = stack.connect(throughput=500)["number"]
    stack.meta.configure(receipts=["delivered"], enforce_throughput=False)
    user = ("--tenant", "shop", "--email", "eva@example.com", "--role", "supervisor")
    stack.run("create-user", *user, NEW_USER_PASSWORD=PASSWORD)
    key = stack.create_key()
    stack.start()
    stack.meta.write(number, phone=OPTS_OUT, text="BAJA")
    stack.meta.write(number, phone=ONLY_ASKS, text="Quiero dar de baja mi plan")
    eventually(lambda: len(stack.tool(key, "list_conversations")["conversations"]) == 2, timeout=60)
    (asking,) = stack.tool(key, "list_conversations", q=ONLY_ASKS)["conversations"]

    page, faults = chromium.new_page(locale="en-US"), []
    page.set_default_timeout(60_000)
    page.on("dialog", lambda dialog: dialog.accept())
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    page.goto(stack.url + "/campaigns/")
    page.fill("[name=login]", "eva@example.com")
    page.fill("[name=password]", PASSWORD)
    page.press("[name=password]", "Enter")
    page.get_by_role("link", name="New campaign").click()
    page.select_option("[name=template]", label="recordatorio_cita (es)")
    page.set_input_files("#file", spreadsheet())
    page.get_by_role("button", name="See the preview").click()

    summary = page.locator("#summary").inner_text()
    assert summary.split() == ["2,999", "Recipients", "1", "Rejected", "1", "Repeated", "1", "Opted", "out"]
    expect(page.locator("#previews")).to_contain_text("Hola Begoña 2, te recordamos tu cita del 05/01/2027")
    left_out = download(page, page.get_by_role("link", name="Download the rows to mend"))
    assert [row[3] for row in left_out[1:]] == ["3005"]

    page.get_by_label("Your phone").fill("098 000 0077")
    page.get_by_role("button", name="Send me a test").click()
    expect(page.locator("#test")).to_contain_text("reached +593980000077", timeout=60_000)

    with page.expect_request("**/start/") as start:
        page.get_by_role("button", name="Send now").click()
    assert page.request.fetch(start.value).ok  # A second start
    address = page.url
    page.goto("about:blank")

    eventually(lambda: stack.meta.log_count()["total"] > 100, timeout=60)
    stack.tool(key, "reply_to_conversation", id=asking["id"], text="Claro")
    eventually(
        lambda: any(line["body"].get("text") == {"body": "Claro"} for line in stack.meta.log()),
        timeout=60,
        every=0.3,
    )
    stack.processes.kill(stack.workers[0] if stack.workers else stack.web)
    assert stack.meta.log_count()["total"] < PEOPLE  # The reply did not wait, and the kill cut in.
    stack.start_worker() if stack.workers else stack.start_web()

    page.goto(address)
    expect(page.locator(".page-header .badge")).to_have_text("Completed", timeout=150_000)
    stack.meta.wait_for_webhooks(60)
    reached = Counter(
        "+" + line["body"]["to"].lstrip("+") for line in stack.meta.log() if "template" in line["body"]
    )
    assert set(reached.values()) == {1}
    assert OPTS_OUT not in reached
    assert reached[ONLY_ASKS] == 1

    def exported_as_delivered():
        results = download(page, page.get_by_role("link", name="Export results"))[1:]
        assert {row[5] for row in results[1:PEOPLE]} <= {"Sent", "Delivered", "Not confirmed"}
        return {row[4].lstrip("'") for row in results if row[5] == "Delivered"}

    eventually(lambda: exported_as_delivered() == set(reached) - {"+593980000077"}, timeout=60, every=1)

    page.get_by_role("link", name="Reports").click()
    expect(page.locator("#times")).to_contain_text(re.compile(r"First response, agents\s*1\b"))
    by_author = download(page, page.locator("#messages").get_by_role("link", name="CSV"))
    assert [sum(int(row[n]) for row in by_author[1:]) for n in range(1, 6)] == [2, 1, 1, 1, PEOPLE - 1]
    page.get_by_role("link", name="Billing").click()
    billed = download(page, page.locator("#billing-categories").get_by_role("link", name="CSV"))
    assert billed == [
        ["Category", "Billable messages", "With no rate"],
        ["utility", *[str(len(reached))] * 2],
    ]
    assert not faults

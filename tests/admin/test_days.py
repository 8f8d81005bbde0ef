"""An admin's day in a browser, against real processes and a real mail server."""

import json
import re
from email import message_from_bytes, policy

import pytest
from aiosmtpd.controller import Controller
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.factories import PASSWORD
from tests.support.stack import Stack, eventually, free_port, services
from tests.support.world import ANA

pytestmark = pytest.mark.once
expect.set_options(timeout=30_000)
SECOND = {"number": "200000000000202", "waba": "100000000000202", "token": "token-of-the-clinic"}


class Mailbox(list):
    async def handle_DATA(self, server, session, envelope):
        self.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    mailbox, port = Mailbox(), free_port()
    smtp = Controller(mailbox, hostname="127.0.0.1", port=port, ready_timeout=30)
    smtp.start()
    with Stack(tmp_path_factory.mktemp("days"), **services(), EMAIL_URL=f"smtp://127.0.0.1:{port}") as stack:
        stack.shop, stack.mailbox = stack.connect(), mailbox
        stack.run(
            "createsuperuser", "--no-input", "--email", "op@example.com", DJANGO_SUPERUSER_PASSWORD=PASSWORD
        )
        stack.key = stack.create_key()
        yield stack.start()
    smtp.stop()


@pytest.fixture
def sign_in(site, chromium):
    contexts, complaints = [], []

    def sign_in(email):
        contexts.append(chromium.new_context(base_url=site.url, locale="en"))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: complaints.append(error))
        page.on("console", lambda line: "Content Security" in line.text and complaints.append(line.text))
        page.goto("/admin/")
        page.locator("[name=login]").fill(email)
        page.locator("[name=password]").fill(PASSWORD)
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading", name="Overview")).to_be_visible()
        return page

    yield sign_in
    for context in contexts:
        context.close()
    assert not complaints


def go(page, *links):
    for name in links:
        with page.expect_navigation():
            page.get_by_role("link", name=name).first.click()


def submit(page, button, fields):
    for label, value in fields.items():
        field = page.get_by_label(label, exact=True)
        is_list = field.evaluate("field => field.tagName") == "SELECT"
        field.select_option(label=value) if is_list else field.fill(value)
    with page.expect_navigation():
        page.get_by_role("button", name=button, exact=True).click()


def assert_accessible(page):
    found = Axe().run(page)
    assert not found.violations_count, found.generate_report()


def test_a_second_company(site, sign_in):
    site.meta.add_number(
        SECOND["number"],
        waba_id=SECOND["waba"],
        access_token=SECOND["token"],
        app_secret="the-app-secret",
        verified_name="Clínica Sol",
        webhook_url=site.url + site.shop["webhook_path"],
    )
    site.meta.set_templates(SECOND["waba"], [])
    page = sign_in("op@example.com")
    assert_accessible(page)
    go(page, "Companies")
    page.get_by_role("link", name="Add", exact=True).click()
    submit(page, "Save", {"Short name": "clinica", "Name": "Clínica", "Country": "EC"})
    go(page, "WhatsApp numbers", "Connect a number")
    page.get_by_label("Meta app").select_option(index=1)
    ids = {"Phone number id": SECOND["number"], "WhatsApp Business Account id": SECOND["waba"]}
    submit(page, "Connect", {"Company": "Clínica", **ids, "Access token": SECOND["token"]})
    expect(page.locator("pre")).to_contain_text(site.shop["webhook_path"])
    go(page, "Users", "Invite a user")
    submit(page, "Invite", {"Company": "Clínica", "Email": "eva@example.com", "Role": "Admin"})
    expect(page.get_by_role("status")).to_contain_text("was emailed")
    assert_accessible(page)

    page.goto(re.search(r"\S*/accounts/\S+", site.mailbox.pop().get_content())[0])
    submit(page, "Sign out", {})
    expect(page.get_by_role("heading")).to_have_text("Join Clínica")
    assert_accessible(page)
    for field in page.get_by_label("New password").all():
        field.fill(PASSWORD)
    page.get_by_role("button", name="Create my account").dblclick(delay=60)
    page.wait_for_url("**/company/clinica/")

    page = sign_in("eva@example.com")
    go(page, "API keys", "Issue a key")
    page.get_by_label("reply: answer").uncheck()
    submit(page, "Save", {"Name": "Informes"})
    key = page.locator("pre").first.inner_text()
    page.reload()
    expect(page.get_by_role("status")).to_contain_text("already been sent")

    graph = f"{site.sandbox_url}/v26.0/{SECOND['waba']}/subscribed_apps"
    site.http.request("DELETE", graph, headers={"Authorization": f"Bearer {SECOND['token']}"})
    go(page, "WhatsApp numbers")
    expect(page.locator("#result_list tbody tr")).to_have_count(1)
    assert_accessible(page)
    go(page, "Clínica Sol", "Run the checks")
    expect(page.locator("li.problem")).to_contain_text("No app is subscribed")
    expect(page.locator("li.warning").first).to_contain_text("None is approved")
    go(page, "Subscribe again")
    submit(page, "Subscribe again", {})

    go(page, "Templates", "Write a template")
    page.get_by_label("Message", exact=True).fill("Hola {{nombre}}, tu cita está *confirmada*.")
    page.get_by_label("Message · {{nombre}}").fill("Ana")
    expect(page.locator(".bubble")).to_have_text("Hola Ana, tu cita está confirmada.")
    assert_accessible(page)
    submit(page, "Send to Meta for review", {"Name": "cita"})
    eventually(lambda: page.reload() and "Approved" in page.locator(".facts").inner_text(), 60, every=0.5)

    site.meta.write(SECOND["number"], phone="+593990000002", text="Una cita, por favor")
    site.meta.write(site.shop["number"], phone=ANA, text="Hola")
    for secret, phone in ((key, "+593990000002"), (site.key, ANA)):
        seen = eventually(lambda secret=secret: site.tool(secret, "list_conversations")["conversations"])
        assert [conversation["customer_phone"] for conversation in seen] == [phone]
    (own,) = site.tool(key, "list_conversations")["conversations"]
    reply = f"{site.url}/api/v1/whatsapp-conversations/{own['id']}/reply"
    assert site.http.request("POST", reply, json={"text": "Hola"}, headers={"X-API-Key": key}).status == 403
    go(page, "WhatsApp numbers", "Clínica Sol", "Run the checks")
    expect(page.locator("li.ok")).to_have_count(6)
    page.goto(f"/admin/conversations/whatsappaccount/{site.shop['account_id']}/change/")
    expect(page.get_by_role("status")).to_contain_text("doesn’t exist")


def test_the_token_dies(site, sign_in):
    def write(text):
        site.meta.write(site.shop["number"], phone=ANA, text=text)
        (conversation,) = eventually(lambda: site.tool(site.key, "list_conversations")["conversations"])
        history = {"name": "get_conversation_messages", "id": conversation["id"]}
        eventually(lambda: text in json.dumps(site.tool(site.key, **history)))
        return conversation["id"]

    def delivered():
        return [line["body"]["text"]["body"] for line in site.meta.log() if line["outcome"] == "delivered"]

    conversation = write("Antes")
    site.meta.add_number(site.shop["number"], access_token="renewed")
    for text in ("Uno", "Dos"):
        site.tool(site.key, "reply_to_conversation", id=conversation, text=text)
    (email,) = eventually(lambda: site.mailbox, timeout=60)
    assert email["To"] == "op@example.com"
    write("Durante")
    doctor = site.run("doctor", check=False)
    assert doctor.returncode == 1
    assert re.search(r"ok +Workers.*problem +Token: Meta answered error 190", doctor.stdout, re.DOTALL)

    page = sign_in("op@example.com")
    page.goto(re.search(r"\S*/admin/\S+", email.get_content())[0])
    expect(page.locator(".banner.danger")).to_contain_text("no longer accepts")
    assert delivered() == []
    go(page, "Replace the token")
    submit(page, "Replace the token", {"New access token": "renewed"})
    expect(page.locator(".facts")).to_contain_text("Active")
    eventually(lambda: len(delivered()) >= 2)
    assert (delivered(), len(site.mailbox)) == (["Uno", "Dos"], 1)

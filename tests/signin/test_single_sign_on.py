"""`serve` against a local provider, through a browser."""

import re
import time

import pytest
import requests

from tests.factories import PASSWORD
from tests.signin.provider import AUDIENCE, CLIENT_SECRET
from tests.signin.support import app_code
from tests.support.stack import Stack

pytestmark = pytest.mark.once


@pytest.fixture(scope="module")
def site(provider, tmp_path_factory):
    oidc = {"OIDC_ISSUER": provider.url, "OIDC_CLIENT_ID": "panel", "OIDC_CLIENT_SECRET": CLIENT_SECRET}
    with Stack(tmp_path_factory.mktemp("sso"), OIDC_AUDIENCE=AUDIENCE, **oidc) as stack:
        stack.connect()
        add = ("create-user", "--tenant", "shop", "--role", "admin", "--email")
        stack.run(*add, "ana@example.com", NEW_USER_PASSWORD=PASSWORD)
        stack.run(*add, "luis@example.com", "--oidc-subject", "luis")
        yield stack.start()


def through_provider(site, subject, query=""):
    session = requests.Session()
    at_provider = session.get(f"{site.url}/accounts/oidc/sso/login/{query}")
    assert "code_challenge=" in at_provider.url
    return session.post(at_provider.url, {"sub": subject}), session


def test_only_a_verified_address_of_a_known_user_links_and_only_once(site, provider):
    provider.add_user("stranger", email="stranger@example.com", email_verified=True)
    provider.add_user("unverified", email="ana@example.com", email_verified=False)
    provider.add_user("ana", email="Ana@example.com", email_verified=True)
    provider.add_user("successor", email="ana@example.com", email_verified=True)
    for subject, gets_in in [("stranger", False), ("unverified", False), ("ana", True), ("successor", False)]:
        page, session = through_provider(site, subject)
        assert ("linked to no user here" not in page.text) == gets_in, subject
        assert ("/accounts/login/" not in session.get(f"{site.url}/admin/").url) == gets_in, subject


def test_a_refusal_at_the_provider_leads_back_to_sign_in(site):
    page, _ = through_provider(site, "")
    assert page.url.endswith("/accounts/login/")
    assert "was not completed" in page.text
    assert (
        "was not completed"
        in requests.get(f"{site.url}/accounts/oidc/sso/login/callback/?code=x&state=y").text
    )
    assert through_provider(site, "luis", "?process=connect")[0].url == f"{site.url}/company/shop/"


def test_in_a_browser_the_second_factor_holds_for_single_sign_on_too(site, chromium):
    page, faults = chromium.new_page(locale="es-EC"), []
    page.on("console", lambda entry: entry.type == "error" and faults.append(entry.text))

    def sign_in():
        page.goto(f"{site.url}/admin/")
        page.get_by_role("link", name="Usar la cuenta de tu empresa").click()
        page.locator("input[name=sub]").fill("luis")
        page.keyboard.press("Enter")

    sign_in()
    page.wait_for_url(f"{site.url}/admin/")
    page.goto(f"{site.url}/accounts/2fa/totp/activate/")
    assert page.locator("main img").evaluate("qr => qr.decode().then(() => qr.naturalWidth)") > 0
    secret = page.locator("#authenticator_secret").input_value()
    page.locator("[name=code]").fill(app_code(secret))
    page.keyboard.press("Enter")
    page.wait_for_url("**/recovery-codes/")
    page.goto(f"{site.url}/accounts/logout/")
    page.locator("main button").click()
    page.wait_for_url("**/accounts/login/")

    sign_in()
    page.locator("[name=code]").fill(app_code(secret, 1))
    page.keyboard.press("Enter")
    page.wait_for_url(f"{site.url}/admin/")
    assert [fault for fault in faults if "Content Security Policy" in fault] == []
    page.close()


def test_the_api_takes_an_access_token_and_mcp_does_not(site, provider):
    headers = {"Authorization": f"Bearer {provider.token('luis')}"}
    assert (
        requests.get(f"{site.url}/api/v1/whatsapp-conversations", headers=headers).json()["conversations"]
        == []
    )
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    assert requests.post(f"{site.url}/mcp", json=call, headers=headers).status_code == 401


def test_someone_with_no_password_goes_back_to_the_provider_each_day(site, provider):
    site.run(
        "create-user",
        "--tenant",
        "shop",
        "--role",
        "staff",
        "--email",
        "eva@example.com",
        "--oidc-subject",
        "eva",
    )
    provider.add_user("eva")
    _, session = through_provider(site, "eva")
    (cookie,) = [cookie for cookie in session.cookies if cookie.name == "sessionid"]
    assert round((cookie.expires - time.time()) / 3600) == 12


def test_someone_who_is_invited_accepts_through_the_provider(site, provider):
    def submit(session, page, **typed):
        hidden = dict(re.findall(r'name="(snapshot|tenant|csrfmiddlewaretoken)" value="([^"]+)"', page.text))
        return session.post(page.url, {**hidden, **typed})

    provider.add_user("rosa", email="rosa@example.com", email_verified=True, name="Rosa Paz")
    site.run(
        "create-user", "--tenant=shop", "--role=admin", "--email=jefa@example.com", "--oidc-subject=jefa"
    )
    provider.add_user("jefa")
    _, admin = through_provider(site, "jefa")
    form = admin.get(f"{site.url}/admin/conversations/invitation/add/")
    link = re.search(
        r"/accounts/invitation/[^<]+", submit(admin, form, email="rosa@example.com", role="staff").text
    )[0]

    page, rosa = through_provider(site, "rosa", f"?next={link}")
    team = f"{site.url}/admin/conversations/membership/"
    assert "rosa@" not in admin.get(team).text
    assert submit(rosa, page).status_code == 200
    assert "Rosa Paz" in admin.get(team).text

import re
from datetime import timedelta
from io import StringIO

import pytest
import time_machine
from django.core.management import CommandError, call_command

from conversations import clock
from conversations.models import Membership, User
from conversations.services.auth import linked_identities
from tests.factories import PASSWORD, TenantFactory, UserFactory
from tests.signin.support import is_signed_in, sign_in
from tests.support.stack import free_port

pytestmark = pytest.mark.django_db


@pytest.fixture
def create_user(monkeypatch):
    def run(tenant, email, role="staff", password=PASSWORD):
        monkeypatch.setenv("NEW_USER_PASSWORD", password)
        call_command("create_user", tenant=tenant.slug, email=email, role=role, stdout=(said := StringIO()))
        return said.getvalue()

    return run


def test_a_created_user_signs_in_whatever_the_case_of_the_address(client, create_user):
    create_user(TenantFactory(), "Ana@Example.com", "supervisor")
    assert sign_in(client, "ANA@example.com").url == "/"
    assert is_signed_in(client)
    assert Membership.objects.get().role == "supervisor"


def test_creating_a_known_user_adds_the_role_and_keeps_the_password(create_user):
    first, second = TenantFactory(), TenantFactory()
    create_user(first, "ana@example.com")
    assert "keeps its password" in create_user(second, "ana@example.com", "admin", "another long password")
    user = User.objects.get()
    assert user.check_password(PASSWORD)
    assert dict(user.memberships.values_list("tenant", "role")) == {first.id: "staff", second.id: "admin"}


@pytest.mark.parametrize(
    ("email", "password", "cause"),
    [
        ("ana", PASSWORD, "valid email"),
        ("ana@example.com", "x1", "too short"),
        ("a@b.ec", "", "NEW_USER_PASSWORD"),
    ],
)
def test_create_user_names_what_is_wrong(create_user, email, password, cause):
    with pytest.raises(CommandError, match=cause):
        create_user(TenantFactory(), email, password=password)
    assert not User.objects.exists()


def test_nobody_signs_up(client):
    client.post("/accounts/signup/", {"email": "new@example.com", "password1": PASSWORD})
    assert not User.objects.exists()


def test_the_admins_own_form_signs_nobody_in(client):
    operator = UserFactory(is_superuser=True)
    answer = client.post("/admin/login/?next=/admin/", {"username": operator.email, "password": PASSWORD})
    assert answer.url == "/accounts/login/?next=%2Fadmin%2F"
    assert not is_signed_in(client)
    assert client.get(answer.url).status_code == 200
    sign_in(client, operator.email)
    assert client.get("/admin/").status_code == 200


def test_a_deactivated_user_does_not_sign_in(client):
    sign_in(client, UserFactory(is_active=False).email)
    assert not is_signed_in(client)


def test_sign_in_never_leads_to_another_site(client):
    answer = client.post(
        "/accounts/login/?next=https://example.org/", {"login": UserFactory().email, "password": PASSWORD}
    )
    assert answer.url == "/"


@pytest.mark.parametrize("email", ["a\0@example.com", "ñ" * 5000 + "@example.com", "", "<b>@example.com"])
@pytest.mark.parametrize(("page", "field"), [("login", "login"), ("password/reset", "email")])
def test_a_malformed_address_gets_the_form_again(client, page, field, email):
    answer = client.post(f"/accounts/{page}/", {field: email, "password": PASSWORD})
    assert answer.status_code == 200
    assert answer.context["form"].errors


def test_five_wrong_passwords_close_an_account_for_five_minutes(client):
    user = UserFactory()
    for attempt in range(5):
        sign_in(client, user.email, "wrong", REMOTE_ADDR=f"192.0.2.{attempt}")
    assert "Too many failed attempts" in sign_in(client, user.email).text
    with time_machine.travel(clock.now() + timedelta(minutes=6)):
        sign_in(client, user.email)
        assert is_signed_in(client)


@pytest.mark.parametrize(("proxies", "neighbour_signs_in"), [(1, True), (0, False)])
def test_throttling_counts_by_the_address_that_our_own_proxy_saw(
    client, settings, proxies, neighbour_signs_in
):
    settings.ALLAUTH_TRUSTED_PROXY_COUNT = proxies
    user = UserFactory()
    for n in range(10):
        sign_in(client, f"nobody{n}@example.com", HTTP_X_FORWARDED_FOR=f"198.51.100.{n}, 192.0.2.1")
    sign_in(client, user.email, HTTP_X_FORWARDED_FOR="198.51.100.99, 192.0.2.1")
    assert not is_signed_in(client)
    sign_in(client, user.email, HTTP_X_FORWARDED_FOR="192.0.2.2")
    assert is_signed_in(client) == neighbour_signs_in


def test_a_link_is_promised_only_where_email_is_sent(client, settings):
    for page in ("reset", "reset/done"):
        shown = client.get(f"/accounts/password/{page}/").text
        assert "sends no email" in shown and "a link" not in shown
    settings.EMAIL_URL = "smtp://127.0.0.1"
    assert "Send the link" in client.get("/accounts/password/reset/").text
    assert "on its way" in client.get("/accounts/password/reset/done/").text


def reset_link(client, mailoutbox, email):
    assert client.post("/accounts/password/reset/", {"email": email}).url == "/accounts/password/reset/done/"
    return re.search(r"http\S+", mailoutbox[-1].body)[0]


def test_a_reset_link_leads_to_the_public_url_and_works_once(client, mailoutbox, settings):
    settings.PUBLIC_URL = "https://notify.example.com"
    user, new = UserFactory(), "a new long password"
    link = reset_link(client, mailoutbox, user.email)
    assert link.startswith("https://notify.example.com/accounts/")
    path = link.removeprefix(settings.PUBLIC_URL)
    client.post(client.get(path).url, {"password1": new, "password2": new})
    assert client.get(path, follow=True).context["token_fail"]
    sign_in(client, user.email, new)
    assert is_signed_in(client)


def test_a_former_address_neither_signs_in_nor_resets_the_password(client, mailoutbox):
    user = UserFactory(email="before@example.com")
    reset_link(client, mailoutbox, user.email)
    user.email = "after@example.com"
    user.save()
    client.post("/accounts/password/reset/", {"email": "before@example.com"})
    sign_in(client, "before@example.com")
    assert (len(mailoutbox), is_signed_in(client)) == (1, False)


def test_someone_who_signs_in_only_through_the_provider_cannot_get_a_password(client, mailoutbox, settings):
    settings.OIDC_ISSUER = "https://id.example.com"
    user = User.objects.create_user("luis@example.com")
    linked_identities.link(user, "luis")
    client.post("/accounts/password/reset/", {"email": user.email})
    assert not mailoutbox
    client.force_login(user)
    assert "no password here" in client.get("/accounts/password/change/", follow=True).text
    assert (
        client.post("/accounts/password/set/", {"password1": PASSWORD, "password2": PASSWORD}).status_code
        == 405
    )


def test_a_reset_link_expires(client, mailoutbox):
    link = reset_link(client, mailoutbox, UserFactory().email)
    with time_machine.travel(clock.now() + timedelta(hours=2, minutes=1)):
        assert client.get(link, follow=True).context["token_fail"]


def test_a_reset_tells_nobody_which_addresses_have_accounts(client, mailoutbox, settings, caplog):
    unknown = client.post("/accounts/password/reset/", {"email": "nobody@example.com"})
    assert not mailoutbox
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", free_port()
    assert client.post("/accounts/password/reset/", {"email": UserFactory().email}).url == unknown.url
    assert "was not sent" in caplog.text


def test_every_account_page_opens_or_leads_on(client):
    user = UserFactory()
    pages = [
        "login",
        "logout",
        "signup",
        "inactive",
        "reauthenticate",
        "reauthenticate/code",
        "2fa",
        "2fa/authenticate",
        "reauthenticate/code/confirm",
        "login/code/confirm",
        "password/change",
        "password/set",
        "password/reset",
        "password/reset/key/done",
        "2fa/reauthenticate",
        "2fa/totp/activate",
        "2fa/recovery-codes/generate",
    ]
    for _ in ("signed out", "signed in"):
        for page in pages:
            assert client.get(f"/accounts/{page}/").status_code in (200, 302, 403, 404, 405), page
        sign_in(client, user.email)
    assert client.get("/accounts/email/").status_code == 404

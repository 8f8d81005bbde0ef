import re
from datetime import timedelta

import pytest
import time_machine
from django.core.management import call_command
from django.test import Client

from conversations import clock
from conversations.models import AuditEntry, Invitation, Membership, User
from tests.factories import PASSWORD
from tests.signin.support import is_signed_in, sign_in
from tests.support.admin import AdminClient, admin_url, errors, trail
from tests.support.stack import free_port

EVA, HERS, NEWER = "eva@example.com", "only eva knows this", "a newer long password"


@pytest.fixture
def with_email(settings):
    settings.EMAIL_URL = "smtp://127.0.0.1"


@pytest.fixture
def their_admin(other_shop):
    return AdminClient(other_shop.add_staff("admin").user)


def link_in(text):
    return re.search(r"/accounts/invitation/[\w.-]+/", text)[0]


def invite(admin, email=EVA, **fields):
    """Returns the link that the admin can copy."""
    return link_in(admin.get(admin.open(Invitation).send(email=email, **fields).answer["Location"]).text)


def accept(browser, link, password=None, **fields):
    return browser.post(link, {"password": password, "again": password, **fields} if password else {})


def tenants_of(email):
    return {member.tenant for member in Membership.objects.filter(user__email=email)}


def test_someone_new_is_emailed_and_chooses_a_password(admin, shop, with_email, mailoutbox):
    invite(admin, "Eva@Example.com", role="supervisor")
    (email,) = mailoutbox
    assert email.to == [EVA] and not User.objects.filter(email=EVA).exists()
    browser, link = Client(), link_in(email.body)
    for text in (email.body, browser.get(link).text):
        assert shop.tenant.name in text and admin.user.email in text

    assert list(errors(accept(browser, link, "1234"))) == ["password"]
    assert list(errors(accept(browser, link, HERS, again="a slip"))) == ["again"]
    assert not User.objects.filter(email=EVA).exists()
    accept(browser, link, HERS, name="Eva")
    member = Membership.objects.get(user__email=EVA)
    assert (member.role, member.user.name, trail(member)) == ("supervisor", "Eva", ["added"])
    assert is_signed_in(browser)
    assert accept(Client(), link, NEWER).status_code == 404
    assert admin.do(member, "password", password=NEWER).status_code == 403


def test_an_invitation_shows_nothing_of_an_account_until_its_owner_accepts(admin, shop, other_shop):
    def seen_by_the_admin(email):
        link = invite(admin, email)
        pages = admin.read(Invitation.objects.get(email=email)) + Client().get(link).text
        return link, re.sub(r'value="[^"]*"|[\w.-]{30,}|\d+', "", pages.replace(email, ""))

    user = other_shop.add_staff(name="Zoila Secreta").user
    link, seen = seen_by_the_admin(user.email)
    assert seen == seen_by_the_admin(EVA)[1]
    sign_in(browser := Client(), user.email)
    for page in ("/admin/", admin_url(Membership), admin_url(AuditEntry)):
        assert "Zoila" not in admin.get(page).text

    assert "already has an account" in errors(accept(Client(), link, NEWER))["__all__"]
    assert "for another address" in accept(admin, link).text
    assert tenants_of(user.email) == {other_shop.tenant}
    assert User.objects.get(id=user.id).check_password(PASSWORD)

    assert "Accept" in browser.get(link).text
    assert tenants_of(user.email) == {other_shop.tenant}
    accept(browser, link)
    assert tenants_of(user.email) == {shop.tenant, other_shop.tenant}
    assert "Zoila" in admin.get(admin_url(Membership)).text


def test_with_no_email_someone_joins_two_companies_and_neither_admin_gets_in(admin, their_admin, shop):
    link = invite(admin)
    assert "No email was sent" in admin.read(Invitation.objects.get())
    accept(Client(), link, NEWER)
    first = Membership.objects.get(user__email=EVA)
    assert admin.do(first, "password", password=HERS).status_code == 302
    sign_in(browser := Client(), EVA, HERS)
    sign_in(first_admins_browser := Client(), EVA, HERS)

    link = invite(their_admin)
    assert "password" in errors(accept(browser, link))
    assert "other than" in errors(accept(browser, link, HERS))["password"]
    accept(browser, link, NEWER)
    assert len(tenants_of(EVA)) == 2
    for each in (browser, first_admins_browser):
        each.get("/")
    assert (is_signed_in(browser), is_signed_in(first_admins_browser)) == (True, False)
    for each, member in zip(
        (admin, their_admin), Membership.objects.filter(user=first.user).order_by("id"), strict=True
    ):
        assert each.do(member, "password", password=HERS).status_code == 403
    call_command("create_user", tenant=shop.tenant.slug, email=EVA, role="admin")
    assert Membership.objects.get(id=first.id).role == "admin"


def test_someone_who_returns_can_choose_a_new_password_only_in_the_same_company(admin, their_admin):
    accept(Client(), invite(admin), HERS)
    admin.open(Membership.objects.get(user__email=EVA), "delete").send()
    assert errors(accept(Client(), invite(their_admin), NEWER))
    accept(browser := Client(), invite(admin), NEWER)
    assert is_signed_in(browser) and len(tenants_of(EVA)) == 1


def test_a_reset_by_email_takes_the_password_out_of_the_admins_hands(admin, with_email, mailoutbox):
    accept(Client(), invite(admin), NEWER)
    browser = Client()
    browser.post("/accounts/password/reset/", {"email": EVA})
    form = browser.get(re.search(r"/accounts/\S+", mailoutbox[-1].body)[0])["Location"]
    browser.post(form, {"password1": HERS, "password2": HERS})
    assert admin.do(Membership.objects.get(user__email=EVA), "password", password=NEWER).status_code == 403


def test_a_failed_email_is_reported_and_can_be_sent_again(admin, with_email, settings, mailoutbox):
    working = settings.EMAIL_BACKEND
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", free_port()
    invite(admin)
    invitation = Invitation.objects.get()
    assert "could not be sent" in admin.read(invitation)
    assert "already invited" in errors(admin.open(Invitation).send(email=EVA).answer)["email"]

    settings.EMAIL_BACKEND = working
    tab = admin.open(invitation, "resend")
    tab.send(), tab.send()
    assert "was emailed" in admin.read(invitation)
    assert (len(mailoutbox), trail(invitation)) == (1, ["invited", "invited"])


def test_a_link_ends_when_it_expires_or_is_withdrawn(admin):
    link = invite(admin)
    assert Client().get(link[:-2] + "!/").status_code == 404
    with time_machine.travel(clock.now() + timedelta(days=7, minutes=1)):
        invitation = Invitation.objects.get()
        assert "/accounts/invitation/" not in admin.read(invitation)
        admin.open(invitation, "resend").send()
        renewed = link_in(admin.read(invitation))
        assert [Client().get(each).status_code for each in (link, renewed)] == [404, 200]
        admin.open(invitation, "delete").send()
        assert accept(Client(), renewed, HERS).status_code == 404


def test_with_single_sign_on_a_password_needs_the_admins_leave(admin, settings):
    settings.OIDC_CLIENT_ID = "panel"
    accept(Client(), invite(admin), HERS)
    assert not User.objects.filter(email=EVA).exists()
    accept(Client(), invite(admin, "luis@example.com", allows_password="on"), HERS)
    assert tenants_of("luis@example.com")

import re

import pytest
from allauth.mfa.models import Authenticator
from django.test import Client

from conversations.models import AuditEntry, Membership, User
from tests.factories import PASSWORD
from tests.support.admin import AdminClient, admin_url, errors, trail

EVA, CHOSEN = "eva@example.com", "chosen by an admin"


def add(client, shop, email=EVA, **fields):
    return client.add(Membership, **{"tenant": shop.tenant.id, "email": email, "role": "staff", **fields})


def signs_in(email, password):
    return Client().post("/accounts/login/", {"login": email, "password": password}).status_code == 302


def follow_emailed_link(message, password):
    browser = Client()
    form = browser.get(re.search(r"/accounts/\S+", message.body)[0])["Location"]
    assert browser.post(form, {"password1": password, "password2": password}).status_code == 302


def test_a_user_is_added_promoted_and_removed(admin, shop):
    add(admin, shop, "Eva@Example.com", password=CHOSEN)
    assert signs_in(EVA, CHOSEN)
    member, conversation = Membership.objects.get(user__email=EVA), shop.write()
    conversation.assignee = member.user
    conversation.save()

    admin.do(member, "change", role="admin")
    eva = AdminClient(User.objects.get(email=EVA))
    assert eva.get("/admin/").status_code == 200
    assert "staff → admin" in admin.get(admin_url(Membership, "history", member), follow=True).text

    admin.do(member, "delete", post="yes")
    conversation.refresh_from_db()
    assert (eva.get("/admin/").status_code, conversation.assignee) == (302, None)
    assert trail(member) == ["added", "changed", "deleted"]


def test_a_weak_password_adds_nobody(admin, shop):
    assert "password" in errors(add(admin, shop, password="1234"))
    assert not User.objects.filter(email=EVA).exists()


def test_with_no_password_they_get_a_link(admin, shop, settings, mailoutbox):
    settings.EMAIL_URL = "smtp://127.0.0.1"
    add(admin, shop)
    follow_emailed_link(mailoutbox[0], "only eva knows this")
    assert signs_in(EVA, "only eva knows this")


def test_nobody_is_added_who_would_have_no_way_to_sign_in(admin, shop, settings):
    assert "first password" in errors(add(admin, shop))["password"]
    assert not User.objects.filter(email=EVA).exists()
    settings.OIDC_ISSUER = "https://id.example.com"
    assert add(admin, shop).status_code == 302


@pytest.mark.parametrize("whose", ["another tenant's", "the operator's"])
def test_adding_an_account_gives_no_power_over_it(admin, shop, other_shop, operator, whose):
    user = operator.user if whose == "the operator's" else other_shop.add_staff("admin").user
    before = User.objects.values().get(id=user.id)
    add(admin, shop, user.email, name="Renamed", password=CHOSEN)
    member = user.memberships.get(tenant=shop.tenant)

    assert admin.do(member, "password", password=CHOSEN).status_code == 403
    for page in ("change", "password", "second_factor"):
        assert admin.do(user, page, password=CHOSEN).status_code == 403
    admin.do(member, "change", role="staff", user=admin.user.id, email="x@example.com", is_active="")
    admin.do(member, "delete", post="yes")
    assert User.objects.values().get(id=user.id) == before


def test_an_account_whose_password_we_chose_joins_no_other_tenant(admin, shop, other_shop, mailoutbox):
    add(admin, shop, password=CHOSEN)
    member, their_admin = (
        Membership.objects.get(user__email=EVA),
        AdminClient(other_shop.add_staff("admin").user),
    )
    assert admin.do(member, "password", password="chosen once more").status_code == 302
    assert "Another company's admin" in errors(add(their_admin, other_shop))["email"]

    Client().post("/accounts/password/reset/", {"email": EVA})
    follow_emailed_link(mailoutbox[0], "only eva knows this")
    assert add(their_admin, other_shop).status_code == 302
    assert admin.do(member, "password", password=CHOSEN).status_code == 403


def test_an_admin_cannot_drop_their_own_role(admin, shop):
    own = admin.user.memberships.get()
    assert admin.do(own, "change", role="staff").status_code == 403
    assert admin.do(own, "delete", post="yes").status_code == 403
    assert "already" in errors(add(admin, shop, admin.user.email))["email"]


def test_the_operator_mends_and_blocks_an_account(operator, shop):
    user = shop.add_staff().user
    Authenticator.objects.create(user=user, type="totp", data={})
    operator.do(user, "second_factor")
    operator.do(user, "password", password=CHOSEN)
    assert signs_in(user.email, CHOSEN)
    assert not Authenticator.objects.exists()
    operator.do(user, "change", name="Eva")
    assert not User.objects.get(id=user.id).is_active
    assert AuditEntry.objects.filter(tenant=shop.tenant, actor=operator.user.email).count() == 3


def test_sign_ins_are_in_the_tenants_trail_and_the_operators_are_not(shop, operator):
    user = shop.add_staff().user
    Membership.objects.create(tenant=shop.tenant, user=operator.user)
    assert not signs_in(user.email, "wrong")
    assert not signs_in("nobody@example.com", "wrong")
    assert signs_in(user.email, PASSWORD)
    assert signs_in(operator.user.email, PASSWORD)
    entries = AuditEntry.objects.filter(tenant=shop.tenant).order_by("id").values_list("actor", "action")
    assert list(entries) == [(user.email, "sign_in_failed"), (user.email, "signed_in")]
    assert f"Signed in: {user}" in operator.get("/admin/").text

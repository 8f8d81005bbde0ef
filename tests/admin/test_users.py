import pytest
from allauth.mfa.models import Authenticator
from django.core.management import call_command
from django.test import Client

from conversations.models import AuditEntry, Invitation, Membership, User
from tests.factories import PASSWORD
from tests.support.admin import AdminClient, admin_url, errors, trail

CHOSEN = "chosen by an admin"


def signs_in(email, password):
    return Client().post("/accounts/login/", {"login": email, "password": password}).status_code == 302


def opens_the_inbox(browser):
    page = browser.get("/", follow=True)
    return page.status_code == 200 and not page.request["PATH_INFO"].startswith("/accounts/")


def test_a_user_is_promoted_and_removed(admin, shop):
    user, conversation = shop.add_staff().user, shop.write()
    member = user.memberships.get()
    conversation.assignee = user
    conversation.save()

    admin.do(member, "change", role="admin")
    browser = AdminClient(User.objects.get(id=user.id))
    assert browser.get("/admin/").status_code == 200
    assert "staff → admin" in admin.get(admin_url(Membership, "history", member), follow=True).text

    admin.open(member, "delete").send()
    conversation.refresh_from_db()
    assert (browser.get("/admin/").status_code, conversation.assignee) == (302, None)
    assert trail(member) == ["changed", "deleted"]


def test_a_removed_users_browser_stays_signed_out_when_they_are_added_again(admin, shop):
    user = shop.add_staff().user
    browser = AdminClient(user)
    assert opens_the_inbox(browser)
    admin.open(user.memberships.get(), "delete").send()
    call_command("create_user", tenant=shop.tenant.slug, email=user.email, role="staff")
    assert not opens_the_inbox(browser)
    browser.post("/accounts/login/", {"login": user.email, "password": PASSWORD})
    assert opens_the_inbox(browser)


def test_a_blocked_users_browser_stays_signed_out_when_they_are_unblocked(operator, shop):
    browser = AdminClient(user := shop.add_staff().user)
    operator.open(user).send(is_active=[])
    operator.open(user).send(is_active="on")
    assert User.objects.get(id=user.id).is_active
    assert not opens_the_inbox(browser)


def test_removal_withdraws_the_invitations_that_could_let_them_back_in(admin, shop):
    leaver = AdminClient(shop.add_staff("admin").user)
    leaver.open(Invitation).send(email="their-other-address@example.com", role="admin")
    admin.open(Invitation).send(email="eva@example.com")
    admin.open(leaver.user.memberships.get(), "delete").send()
    assert [invitation.email for invitation in Invitation.objects.all()] == ["eva@example.com"]


def test_sign_out_everywhere(admin, shop, operator):
    user = shop.add_staff().user
    phone, laptop, colleague = AdminClient(user), AdminClient(user), AdminClient(shop.add_staff().user)
    admin.open(user.memberships.get(), "sign_out").send()
    assert [opens_the_inbox(browser) for browser in (phone, laptop, colleague)] == [False, False, True]
    assert trail(user.memberships.get()) == ["signed_out_everywhere"]

    lost = AdminClient(admin.user)
    admin.open(admin.user.memberships.get(), "sign_out").send()
    assert (opens_the_inbox(admin), opens_the_inbox(lost)) == (True, False)

    operators_role = Membership.objects.create(tenant=shop.tenant, user=operator.user)
    assert admin.do(operators_role, "sign_out").status_code == 403
    admin.open(operators_role, "delete").send()
    assert opens_the_inbox(operator)


@pytest.mark.parametrize("whose", ["another tenant's", "the operator's"])
def test_a_role_gives_no_power_over_the_account(admin, shop, other_shop, operator, whose):
    user = operator.user if whose == "the operator's" else other_shop.add_staff("admin").user
    before = User.objects.values().get(id=user.id)
    member = Membership.objects.create(tenant=shop.tenant, user=user)

    assert admin.do(member, "password", password=CHOSEN).status_code == 403
    for page in ("change", "password", "second_factor", "sign_out"):
        assert admin.do(user, page, password=CHOSEN).status_code == 403
    admin.do(member, "change", role="staff", user=admin.user.id, email="x@example.com", is_active="")
    assert User.objects.values().get(id=user.id) == before


def test_an_admin_cannot_drop_their_own_role(admin, shop):
    own = admin.user.memberships.get()
    assert admin.do(own, "change", role="staff").status_code == 403
    assert admin.do(own, "delete", post="yes").status_code == 403
    assert "already" in errors(admin.open(Invitation).send(email=admin.user.email).answer)["email"]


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

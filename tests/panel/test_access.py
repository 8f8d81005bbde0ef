import pytest
from django.utils import translation

from tests.factories import MembershipFactory, TenantFactory, UserFactory

pytestmark = pytest.mark.django_db


def test_a_stranger_is_sent_to_sign_in(client):
    assert "?next=/" in client.get("/").url
    assert client.get("/company/shop/", headers={"HX-Request": "true"}).status_code == 401


def test_a_user_with_no_tenant_is_told_so(client):
    TenantFactory()
    client.force_login(UserFactory())
    answer = client.get("/")
    assert answer.status_code == 403
    assert "do not belong to any company" in answer.text


def test_the_address_alone_decides_the_company(client):
    first = MembershipFactory()
    second, foreign = MembershipFactory(user=first.user), TenantFactory()
    client.force_login(first.user)
    for tenant in (second.tenant, first.tenant, second.tenant):
        assert client.get(f"/company/{tenant.slug}/").wsgi_request.tenant == tenant
    assert client.get(f"/company/{first.tenant.slug}/inbox/list/").wsgi_request.tenant == first.tenant
    refusals = [client.get(f"/company/{slug}/") for slug in (foreign.slug, "nobody")]
    assert [(answer.status_code, "do not belong" in answer.text) for answer in refusals] == [(403, True)] * 2

    assert client.get("/").url == f"/company/{second.tenant.slug}/"
    second.delete()
    assert client.get("/reports/").url == f"/company/{first.tenant.slug}/reports/"


def test_a_link_with_only_a_conversations_id_finds_its_company(client, shop, other_shop):
    ours, foreign = shop.write(), other_shop.write()
    client.force_login(shop.add_staff().user)
    assert client.get(f"/c/{ours.id}/").url == f"/company/{shop.tenant.slug}/c/{ours.id}/"
    assert client.get(f"/c/{foreign.id}/").status_code == 404


def test_a_page_drawn_for_another_user_counts_as_signed_out(desk, colleague):
    for user, status in ((desk.user, 200), (colleague.user, 401)):
        assert desk.client.get("/inbox/list/", headers={"X-Panel-User": str(user.pk)}).status_code == status


def test_a_request_with_a_replaced_cookie_does_not_delete_the_new_one(client, settings):
    member, name = MembershipFactory(), settings.SESSION_COOKIE_NAME
    client.cookies[name] = "replaced" * 4
    late = client.get(f"/live/{member.tenant.slug}/", headers={"HX-Request": "true"})
    assert (late.status_code, name in late.cookies) == (401, False)
    client.force_login(member.user)
    assert client.post("/accounts/logout/").cookies[name].value == ""


def test_the_operator_is_an_admin_of_every_tenant(client):
    _, second = TenantFactory.create_batch(2)
    client.force_login(UserFactory(is_superuser=True))
    request = client.get(f"/company/{second.slug}/").wsgi_request
    assert (request.tenant, request.role) == (second, "admin")


def test_the_chosen_language_wins_and_ends_with_the_request(desk):
    spanish = {"Accept-Language": "es-EC"}
    assert 'lang="es"' in desk.client.get("/", headers=spanish).text
    assert translation.get_language() == "en"
    desk.client.post("/preferences/", {"language": "en", "time_zone": "America/Lima", "theme": "dark"})
    assert 'lang="en" data-theme="dark"' in desk.client.get("/", headers=spanish).text


def test_the_policy_allows_no_inline_or_foreign_code(client):
    policy = client.get("/admin/login/").headers["Content-Security-Policy"]
    assert "default-src 'self'" in policy
    assert "unsafe" not in policy

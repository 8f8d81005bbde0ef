import pytest
from django.utils import translation

from tests.factories import MembershipFactory, TenantFactory, UserFactory

pytestmark = pytest.mark.django_db


def test_a_stranger_is_sent_to_sign_in(client):
    assert "?next=/" in client.get("/").url
    assert client.get("/", headers={"HX-Request": "true"}).status_code == 401


def test_a_user_with_no_tenant_is_told_so(client):
    TenantFactory()
    client.force_login(UserFactory())
    answer = client.get("/")
    assert answer.status_code == 403
    assert "do not belong to any company" in answer.text


def test_users_switch_only_among_their_own_tenants(client):
    user = MembershipFactory().user
    second, foreign = MembershipFactory(user=user), TenantFactory()
    client.force_login(user)
    assert client.post("/switch-company/", {"tenant": foreign.id}).status_code == 404
    assert client.post("/switch-company/", {"tenant": second.tenant_id}).status_code == 302
    assert client.get("/").wsgi_request.tenant == second.tenant
    second.delete()
    assert client.get("/").wsgi_request.tenant == user.memberships.get().tenant


def test_the_operator_is_an_admin_of_every_tenant(client):
    _, second = TenantFactory.create_batch(2)
    client.force_login(UserFactory(is_superuser=True))
    client.post("/switch-company/", {"tenant": second.id})
    request = client.get("/").wsgi_request
    assert (request.tenant, request.role) == (second, "admin")


def test_the_chosen_language_wins_and_ends_with_the_request(client):
    client.force_login(MembershipFactory().user)
    assert 'lang="es"' in client.get("/", headers={"Accept-Language": "es-EC"}).text
    assert translation.get_language() == "en"
    client.post("/preferences/", {"language": "en", "time_zone": "America/Lima", "theme": "dark"})
    assert 'lang="en" data-theme="dark"' in client.get("/", headers={"Accept-Language": "es-EC"}).text


def test_the_policy_allows_no_inline_or_foreign_code(client):
    policy = client.get("/admin/login/").headers["Content-Security-Policy"]
    assert "default-src 'self'" in policy
    assert "unsafe" not in policy

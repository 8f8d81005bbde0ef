from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from conversations.models import Membership, User
from tests.factories import PASSWORD, TenantFactory, UserFactory

pytestmark = pytest.mark.django_db


def sign_in(client, email, password=PASSWORD, **extra):
    return client.post("/accounts/login/", {"login": email, "password": password}, **extra)


def is_signed_in(client):
    return "_auth_user_id" in client.session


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

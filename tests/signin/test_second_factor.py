from io import StringIO

import pytest
from allauth.mfa.models import Authenticator
from django.core.management import call_command

from conversations.models import AuditEntry
from tests.factories import PASSWORD, MembershipFactory, UserFactory
from tests.signin.support import app_code, is_signed_in, passes_second_factor, sign_in, turn_on_second_factor

pytestmark = pytest.mark.django_db


def test_the_password_alone_opens_neither_the_panel_nor_the_admin(client):
    operator = UserFactory(is_superuser=True)
    secret, _ = turn_on_second_factor(client, operator)
    assert not passes_second_factor(client, operator, "000000")
    for path in ("/", "/admin/"):
        assert client.get(path, follow=True).request["PATH_INFO"].startswith("/accounts/")
    assert passes_second_factor(client, operator, app_code(secret, 1))
    assert secret not in str(list(Authenticator.objects.values()))


def test_each_code_works_once(client):
    user = UserFactory()
    secret, recovery_codes = turn_on_second_factor(client, user)
    for code in (app_code(secret, 1), recovery_codes[0]):
        assert passes_second_factor(client, user, code)
        assert not passes_second_factor(client, user, code)


def test_guessing_codes_is_throttled(client):
    user = UserFactory()
    secret, _ = turn_on_second_factor(client, user)
    sign_in(client, user.email)
    for code in [*["000000"] * 5, app_code(secret, 1)]:
        client.post("/accounts/2fa/authenticate/", {"code": code})
    assert not is_signed_in(client)


def test_the_operator_removes_a_lost_second_factor(client):
    user = UserFactory()
    turn_on_second_factor(client, user)
    call_command("reset_second_factor", email=user.email, stdout=StringIO())
    sign_in(client, user.email)
    assert is_signed_in(client)


@pytest.mark.once
@pytest.mark.django_db(transaction=True)  # allauth signals after the commit.
def test_the_audit_trail_follows_the_second_factor(client):
    member = MembershipFactory()
    user = member.user
    _, recovery_codes = turn_on_second_factor(client, user)
    passes_second_factor(client, user, "000000")
    passes_second_factor(client, user, recovery_codes[0])
    client.post("/accounts/reauthenticate/", {"password": PASSWORD})
    client.post("/accounts/2fa/recovery-codes/generate/")
    client.post("/accounts/2fa/totp/deactivate/")
    entries = AuditEntry.objects.filter(tenant=member.tenant).exclude(action="signed_in").order_by("id")
    assert [entry.action for entry in entries] == [
        *("second_factor_on", "second_factor_failed", "recovery_code_used"),
        *("recovery_codes_made", "second_factor_off"),
    ]

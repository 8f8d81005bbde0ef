import time

import jwt
import pytest

from conversations.api.access import KeyAuthentication
from conversations.api.access_tokens import AccessTokenAuthentication
from conversations.api.base import ApiView
from conversations.models import Message
from conversations.services.auth import linked_identities
from tests.factories import MembershipFactory
from tests.signin.provider import AUDIENCE, Provider
from tests.support.api import Api

LIST = "/whatsapp-conversations"


@pytest.fixture
def ana(shop, provider, settings, monkeypatch):
    settings.OIDC_ISSUER, settings.OIDC_AUDIENCE = provider.url, AUDIENCE
    monkeypatch.setattr(ApiView, "authentication_classes", [KeyAuthentication, AccessTokenAuthentication])
    user = shop.add_staff().user
    linked_identities.link(user, "ana")
    return user


def test_a_token_acts_as_its_user_in_their_tenant_alone(shop, other_shop, provider, ana):
    ours, theirs, api = shop.write(), other_shop.write(), Api(provider.token("ana"))
    assert [row["id"] for row in api.get(LIST)["conversations"]] == [str(ours.id)]
    api.get(f"{LIST}/{theirs.id}", 404)
    reply = Message.objects.get(id=api.reply(ours, text="Claro")["notification_id"])
    assert (reply.author, reply.user) == ("human", ana)
    assert api.call("GET", LIST, **{"X-Tenant": other_shop.tenant.slug}).status_code == 403


def test_a_user_of_several_tenants_names_one(other_shop, provider, ana):
    MembershipFactory(user=ana, tenant=other_shop.tenant)
    theirs, api = other_shop.write(), Api(provider.token("ana"))
    assert api.get(LIST, 400)["field"] == "X-Tenant"
    assert api.call("GET", f"{LIST}/{theirs.id}", **{"X-Tenant": other_shop.tenant.slug}).status_code == 200


def test_tokens_that_are_not_ours_get_401_with_the_reason(provider, ana):
    good, other = provider.token("ana"), Provider()
    claims, header = jwt.decode(good, options={"verify_signature": False}), jwt.get_unverified_header(good)
    tokens = [
        (provider.token("ana", aud="another-api"), "another audience"),
        (provider.token("ana", exp=time.time() - 60), "expired"),
        (provider.token("ana", exp=None), "not valid"),
        (provider.token("ana", aud=None), "not valid"),
        (provider.token("ana", iss=other.url), "not valid"),
        (provider.token("stranger", email=ana.email, email_verified=True), "linked to no active user"),
        (other.token("ana", iss=provider.url), "not valid"),
        (jwt.encode(claims, "k" * 32, "HS256", {"kid": header["kid"]}), "not valid"),
        (jwt.encode(claims, None, "none"), "not valid"),
        ("a.b.c", "not valid"),
    ]
    other.stop()
    for token, reason in tokens:
        assert reason in Api(token).get(LIST, 401)["message"]


@pytest.mark.parametrize(
    ("client_id", "marks"),
    [
        (AUDIENCE, {}),
        ("panel", {"aud": ["panel", AUDIENCE]}),
        ("", {"nonce": "n"}),
        ("", {"at_hash": "h"}),
        ("", {"azp": AUDIENCE}),
        ("panel", {}),
        ("panel", {"aud": ["another-app", AUDIENCE], "azp": "another-app"}),
    ],
)
def test_an_id_token_is_no_access_token_even_with_our_audience(provider, ana, settings, client_id, marks):
    settings.OIDC_CLIENT_ID = client_id

    def untyped(**more):
        claims = jwt.decode(provider.token("ana", **marks, **more), options={"verify_signature": False})
        return jwt.encode(claims, provider.key.as_pem(private=True), "RS256", {"kid": provider.key.kid})

    assert "ID token" in Api(untyped()).get(LIST, 401)["message"]
    for token in (provider.token("ana", **marks), untyped(scope="openid"), untyped(scp="api")):
        Api(token).get(LIST)


def test_an_access_token_for_an_audience_of_its_own_needs_no_type_or_scope(provider, ana, settings):
    settings.OIDC_CLIENT_ID = "panel"
    claims = {"iss": provider.url, "sub": "ana", "aud": AUDIENCE, "azp": "panel", "exp": time.time() + 600}
    Api(jwt.encode(claims, provider.key.as_pem(private=True), "RS256")).get(LIST)


def test_a_token_stops_with_its_user(provider, ana):
    api = Api(provider.token("ana"))
    ana.memberships.all().delete()
    api.get(LIST, 403)
    ana.is_active = False
    ana.save()
    api.get(LIST, 401)


def test_a_link_does_not_pass_to_another_provider_whose_keys_outlast_an_outage(ana, settings):
    second = Provider()
    settings.OIDC_ISSUER, api = second.url, Api(second.token("ana"))
    assert "linked to no" in api.get(LIST, 401)["message"]
    linked_identities.link(ana, "ana")
    second.stop()
    api.get(LIST)
    settings.OIDC_ISSUER = f"{second.url}/never-reached"
    assert api.get(LIST, 503)["code"] == "provider_unreachable"

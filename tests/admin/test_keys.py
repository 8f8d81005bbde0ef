import json
from datetime import timedelta

import pytest
import time_machine
from django.test import Client

from conversations import clock
from conversations.models import ApiKey
from conversations.services.auth import key_usage
from tests.support.admin import admin_url, errors, trail


def tools_of(secret):
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    answer = Client().post("/mcp", body, "application/json", headers={"X-API-Key": secret})
    return [tool["name"] for tool in answer.json()["result"]["tools"]] if answer.status_code == 200 else None


def test_a_key_is_shown_once_with_a_working_configuration(admin, shop):
    fields = {"name": "Voz", "scopes": ["read"], "tools": ["get_conversation"], "organization_id": "org"}
    answer = admin.add(ApiKey, tenant=shop.tenant.id, **fields)
    secret, configuration, _command = answer.context["snippets"].values()
    server = json.loads(configuration)["mcpServers"]["summit-notify"]
    assert (server["url"], server["headers"]) == (
        "http://testserver/mcp",
        {"Authorization": f"Bearer {secret}"},
    )
    assert "no-store" in answer["Cache-Control"]
    assert tools_of(secret) == ["get_conversation"]
    key = ApiKey.objects.get(name="Voz")
    assert (key.organization_id, trail(key)) == ("org", ["added"])
    assert secret not in admin.read(key)


def test_the_page_shows_use_and_its_checkboxes_choose_the_tools(admin, shop):
    tools_of(shop.key)
    shop.tool("list_conversations")
    key_usage.save()
    page = admin.read(shop.api_key)
    assert "<dt>Tools it saw</dt><dd>4</dd>" in page
    assert "<code>list_conversations</code>" in page
    admin.do(shop.api_key, "change", name="tests", scopes=["read"], tools=["list_conversations"])
    assert tools_of(shop.key) == ["list_conversations"]


def test_revoking(admin, shop):
    assert admin.get(admin_url(ApiKey, "revoke", shop.api_key)).status_code == 200
    assert tools_of(shop.key)
    admin.do(shop.api_key, "revoke")
    assert tools_of(shop.key) is None
    assert "no longer works" in errors(admin.do(shop.api_key, "rotate", hours=0))["__all__"]
    assert trail(shop.api_key) == ["revoked"]


@pytest.mark.parametrize("hours", [0, 1])
def test_rotating_lets_the_old_key_run_out(admin, shop, hours):
    new = next(iter(admin.do(shop.api_key, "rotate", hours=hours).context["snippets"].values()))
    assert bool(tools_of(shop.key)) == bool(hours)
    with time_machine.travel(clock.now() + timedelta(minutes=61)):
        assert (tools_of(shop.key), len(tools_of(new))) == (None, 4)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("scopes", []),
        ("tools", ["drop_tables"]),
        ("expires_at", "2020-01-01T00:00"),
        ("expires_at", "9999-12-31T23:59"),
        ("header_name", "Cookie"),
        ("name", "a\0b"),
    ],
)
def test_bad_input_is_named(admin, shop, field, value):
    fields = {"tenant": shop.tenant.id, "name": "Voz", "scopes": ["read"], field: value}
    assert list(errors(admin.add(ApiKey, **fields))) == [field]


def test_a_second_rotation_gives_a_key_that_outlives_the_old_one(admin, shop):
    expiry = clock.whole_second(clock.now()) + timedelta(days=90)
    ApiKey.objects.update(expires_at=expiry)
    admin.open(shop.api_key, "rotate").send(hours=1)
    secret, *_ = admin.open(shop.api_key, "rotate").send(hours=168).answer.context["snippets"].values()
    assert ApiKey.objects.latest("id").expires_at == expiry
    with time_machine.travel(clock.now() + timedelta(minutes=61)):
        assert (tools_of(shop.key), len(tools_of(secret))) == (None, 4)


def test_a_form_opened_before_a_rotation_keeps_its_deadline(admin, shop):
    tab = admin.open(shop.api_key)
    admin.open(shop.api_key, "rotate").send(hours=1)
    refused = tab.send(name="Antigua")
    assert refused.is_refused_as_stale
    assert refused.send().answer.status_code == 302
    assert ApiKey.objects.get(id=shop.api_key.id).name == "Antigua"
    with time_machine.travel(clock.now() + timedelta(minutes=61)):
        assert tools_of(shop.key) is None

import json
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.db import connection

from conversations.models import ApiKey, MetaApp, Template, Tenant, WhatsAppAccount

SECRETS = {
    "WHATSAPP_ACCESS_TOKEN": "EAAtoken",
    "WHATSAPP_APP_SECRET": "appsecret",
    "WHATSAPP_VERIFY_TOKEN": "verifyme",
}


@pytest.fixture
def connect(world, monkeypatch):
    for number in ("201", "202"):
        world.meta.add_number(number, waba_id="101", access_token="EAAtoken", app_secret="appsecret")

    def run(*options, tenant="cafe", number="201", **secrets):
        for name, value in (SECRETS | secrets).items():
            monkeypatch.setenv(name, value)
        ids = ("--tenant", tenant, "--phone-number-id", number, "--waba-id", "101")
        return json.loads(last_line("connect", *ids, *options))

    return run


def last_line(*command):
    output = StringIO()
    call_command(*command, stdout=output)
    return output.getvalue().splitlines()[-1]


def test_connecting_again_updates_and_keeps_what_is_not_given(connect):
    assert connect("--country", "ec", "--throughput", "20") == connect()
    account = WhatsAppAccount.objects.get()
    assert (account.throughput, account.tenant.country) == (20, "EC")


@pytest.mark.parametrize(
    ("shown", "country"),
    [("+593 99 123 4567", "EC"), ("5215512345678", "MX"), ("+1 809-234-5678", "DO"), ("+1 555-010-0001", "")],
)
def test_a_tenant_with_no_country_gets_that_of_its_number(world, connect, shown, country):
    world.meta.add_number("201", display_phone_number=shown)
    connect()
    assert Tenant.objects.get().country == country
    world.meta.add_number("202", display_phone_number="+55 11 91234-5678")
    connect(number="202")
    assert Tenant.objects.get().country == (country or "BR")


def test_numbers_with_one_app_secret_share_a_webhook_path(connect):
    assert connect()["webhook_path"] == connect(tenant="other", number="202")["webhook_path"]
    assert connect(number="202", tenant="other", WHATSAPP_APP_SECRET="another") != connect()
    assert MetaApp.objects.count() == 2


def test_a_number_never_changes_tenant(connect):
    connect()
    with pytest.raises(CommandError, match="belongs to another company"):
        connect(tenant="other")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"WHATSAPP_ACCESS_TOKEN": "EAAwrong"}, "error 190"),
        ({"WHATSAPP_ACCESS_TOKEN": "two words"}, "space"),
        ({"WHATSAPP_APP_SECRET": ""}, "Set WHATSAPP_APP_SECRET"),
        ({"tenant": "no slug"}, "letters, digits"),
        ({"number": "../me"}, "phone_number_id"),
    ],
)
def test_bad_input_is_named_and_stores_nothing(connect, options, words):
    with pytest.raises(CommandError, match=words):
        connect(**options)
    assert not Tenant.objects.exists()


def test_every_page_and_language_of_templates_is_synced(world, connect):
    names = [("aviso", "pt_BR"), ("aviso", "es"), *((f"t{n}", "es") for n in range(24))]
    body = {"category": "UTILITY", "components": [{"type": "BODY", "text": "Hola"}]}
    world.meta.set_templates(
        "101", [{"name": name, "language": language, **body} for name, language in names]
    )
    world.meta.configure(template_page_size=25)
    connect()
    assert sorted(Template.objects.values_list("name", "language")) == sorted(names)


def test_no_table_holds_a_secret_in_the_clear(connect):
    connect()
    key = last_line("create_api_key", "--tenant", "cafe", "--scopes", "read, reply")
    assert ApiKey.objects.get().scopes == ["read", "reply"]
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f'SELECT * FROM "{table}"')
            rows = str(cursor.fetchall())
            assert not [secret for secret in (key, *SECRETS.values()) if secret in rows], table

"""What each release stored opens today: its database, and its backups from either database.

Every test sets the clock by the time when its fixture was made, so today's date does not matter.
"""

import json
from datetime import timedelta
from types import SimpleNamespace

import pytest
import time_machine
from django.db import connection
from django.test import override_settings
from standardwebhooks import Webhook

from conversations.event_delivery.sender import EventSender
from conversations.maintenance import tables
from conversations.models import Conversation, EventEndpoint, Membership, User
from summit_notify import schema
from tests.signin.support import app_code, is_signed_in, passes_second_factor, sign_in
from tests.support import campaigns
from tests.support.api import Api
from tests.support.commands import run
from tests.support.panel import PanelClient
from tests.support.receiver import Receiver
from tests.support.stack import eventually
from tests.upgrades.support import RELEASES, Fixture, blank_database

# Stored values that change on purpose, as "table.column". A column that is gone needs no entry.
CHANGED_COLUMNS = {
    "conversations_message.author",  # What a key did to a conversation is no longer credited to the AI.
    "conversations_lock.counter",  # A restore numbers new events past those that readers have seen.
    "django_content_type.model",  # It follows a model's new name.
}
# Tables and columns that have a new name.
RENAMED = {
    "conversations_turn": "conversations_lock",
    "sealed_secret": "encrypted_secret",
    "sealed_verify_token": "encrypted_verify_token",
    "sealed_access_token": "encrypted_access_token",
    "troubled_sends": "consecutive_errors",
}
# Tables whose rows a migration has moved elsewhere or deleted.
CHANGED_TABLES = set()
# Fields of the API's answers that change on purpose, as "parent.field".
CHANGED_ANSWERS = {
    "error.message",  # Its wording is free. Its code is not.
}

FIXTURES = [Fixture(folder) for folder in sorted(RELEASES.iterdir())]
SOURCES = [
    *(pytest.param((f, "backup"), id=f"{f.name}-backup") for f in FIXTURES),
    *(
        pytest.param((f, "database"), id=f"{f.name}-database")
        for f in FIXTURES
        if connection.vendor in f.name
    ),
]


@pytest.fixture(scope="module", params=SOURCES)
def opened(request, django_db_setup, django_db_blocker, tmp_path_factory):
    fixture, source = request.param
    settings = override_settings(
        ENCRYPTION_KEYS=fixture.facts["encryption_keys"],
        MEDIA_ROOT=(media := tmp_path_factory.mktemp("data") / "media"),
        PASSWORD_HASHERS=["django.contrib.auth.hashers.PBKDF2PasswordHasher"],
    )
    with settings, django_db_blocker.unblock(), blank_database():
        with time_machine.travel(fixture.made_at):
            if source == "backup":
                assert run("restore", fixture.backup, "--resume-sending") == "Restored.\n"
            else:
                fixture.load_database()
                fixture.unpack_media(media)
                schema.migrate()
        assert schema.is_current()
        yield fixture


@pytest.fixture
def old(opened, world, time_machine):
    """The old installation's number is in the sandbox, with its old token, secret and webhook path."""
    time_machine.move_to(opened.made_at + timedelta(minutes=1))  # The old worker's leases have run out.
    facts, number = opened.facts, dict(opened.facts["number"])
    number_id = number.pop("phone_number_id")
    world.meta.add_number(number_id, **number, webhook_url=world.inbox.url + facts["webhook_path"])
    world.meta.configure(enforce_window=False)  # The sandbox has not seen these customers write.
    return SimpleNamespace(**facts, api=Api(facts["key"]), number_id=number_id)


def differences(before, after, path):
    """What `before` holds and `after` does not. `after` may have more fields."""
    if ".".join(path.split(".")[-2:]) in CHANGED_ANSWERS:
        return []
    if isinstance(before, dict) and isinstance(after, dict):
        pairs = [(value, after.get(name, "(absent)"), f"{path}.{name}") for name, value in before.items()]
    elif isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        pairs = [(*items, path) for items in zip(before, after, strict=True)]
    else:
        return [] if before == after else [(path, before, after)]
    return [difference for pair in pairs for difference in differences(*pair)]


def delivered(world):
    """The first value of each template that reached a customer, and the body of each text."""
    bodies = [entry["body"] for entry in world.meta.log() if entry["outcome"] == "delivered"]
    return sorted(
        body["text"]["body"] if "text" in body else body["template"]["components"][0]["parameters"][0]["text"]
        for body in bodies
    )


def test_every_stored_value_is_there(opened, db):
    models, changed = tables.models_by_table(), []
    for old_table, old_rows in opened.rows_by_table().items():
        table = RENAMED.get(old_table, old_table)
        rows = [{RENAMED.get(column, column): value for column, value in row.items()} for row in old_rows]
        assert rows, f"The fixture has no row in {table}."
        if table in CHANGED_TABLES:
            continue
        columns, key = tables.columns(models[table]), models[table]._meta.pk.column
        lines = b"".join(tables.dump(models[table])).splitlines()
        today = {row[key]: row for row in (dict(zip(columns, json.loads(x), strict=True)) for x in lines)}
        changed += [
            (table, row[key], column, row[column], today[row[key]][column])
            for row in rows
            for column in row.keys() & columns
            if row[column] != today[row[key]][column] and f"{table}.{column}" not in CHANGED_COLUMNS
        ]
    assert changed == []


def test_the_api_gives_the_answers_that_it_gave(opened, old, time_machine):
    time_machine.move_to(opened.made_at, tick=False)
    for path, answer in opened.answers().items():
        assert differences(answer, old.api.call("GET", path).json(), path) == []


def test_conversations_keep_their_state(old):
    def state(name):
        shown = old.api.get(f"/whatsapp-conversations/{old.conversations[name]}")
        return shown["handled_by"], shown["awaiting_reply"]

    expected = {
        "waiting": (None, True),
        "with_ai": ("ai", False),
        "handed_off": ("human", False),
        "held": ("human", True),
        "resolved": (None, False),
        "waiting_again": (None, True),
    }
    assert {name: state(name) for name in expected} == expected
    refusal = old.api.post(f"/whatsapp-conversations/{old.conversations['held']}/reply", 409, text="Hola")
    assert refusal["code"] == "handled_by_human"
    merged = old.api.get(f"/whatsapp-conversations/{old.conversations['merged_away']}")
    assert merged["id"] == old.conversations["merged"]
    opted_out = old.api.get(f"/whatsapp-conversations/{old.conversations['opted_out']}")["customer_phone"]
    promotion = {"to": opted_out, "template": "promocion", "parameters": ["Ana"]}
    assert old.api.post("/notifications", 409, **promotion)["code"] == "opted_out"


def test_what_waited_goes_on_waiting_until_it_is_covered(old, world):
    def listed(view):
        ids = {str(row.id) for row in desk.get("/inbox/list/", {"view": view}).context["rows"]}
        return {name for name, id_ in old.conversations.items() if id_ in ids}

    def act(name, action):
        return old.api.post(f"/whatsapp-conversations/{old.conversations[name]}/{action}", 200)

    member = Membership.objects.get(user__email="staff@example.com")
    desk = PanelClient(member.tenant, member.user)
    waiting = {"waiting", "handed_off", "held", "waiting_again"}
    assert listed("needs") & {*waiting, "with_ai", "resolved"} == waiting
    assert len(desk.get("/inbox/list/", {"view": "failed"}).context["rows"]) == 2
    for name in waiting:
        act(name, "resolve")
    assert not listed("needs") & waiting
    for name in waiting:
        act(name, "reopen")
    assert listed("needs") >= waiting

    assert act("opted_out", "reopen")["awaiting_reply"] is True
    assert act("resolved", "reopen")["awaiting_reply"] is False

    scheduled = old.api.get(f"/notifications/{old.notifications['scheduled_reply']}")
    shown = old.api.get(f"/whatsapp-conversations/{scheduled['conversation_id']}")
    assert shown["scheduled_reply_at"] == scheduled["due_at"]


def test_keys_and_files_still_work(old):
    chat = f"/whatsapp-conversations/{old.conversations['with_file']}"
    [document] = [m for m in old.api.get(f"{chat}/messages")["messages"] if m["message_type"] == "document"]
    assert old.api.client.get(document["payload"]["download_path"]).getvalue() == old.file.encode()
    Api(old.revoked_key).get(chat, 401)
    Api(old.other_tenants_key).get(chat, 404)

    sent = old.api.get(f"/notifications/{old.notifications['read']}")
    again = old.api.post(
        "/notifications", key="key-read", to=sent["to"], template="seguimiento", parameters=["read"]
    )
    assert (again["notification_id"], again["duplicate"]) == (sent["id"], True)


def test_passwords_and_second_factors_still_work(old, client):
    sign_in(client, "staff@example.com", old.sign_in["password"])
    assert is_signed_in(client)
    assert "Ana Muñoz" in client.get("/", follow=True).text

    admin = User.objects.get(email="admin@example.com")
    assert passes_second_factor(client, admin, old.sign_in["recovery_code"])
    assert passes_second_factor(client, admin, app_code(old.sign_in["app_secret"], 1))
    assert client.get("/admin/").status_code == 200


def test_webhooks_still_arrive_and_a_held_reply_goes(old, world):
    phone = old.api.get(f"/notifications/{old.notifications['held']}")["to"]
    world.meta.write(old.number_id, phone=phone, text="Sigo aquí")
    world.work()
    texts = Conversation.objects.values_list("messages__payload__body", flat=True)
    assert {"Sigo aquí", "Aún sin aplicar"} <= set(texts)
    assert "held" in delivered(world)


def test_what_was_waiting_goes_once_and_at_its_time(old, world, time_machine):
    campaigns.run(world)
    due = ["campaign running", "campaign running", "pending"]
    assert delivered(world) == due

    time_machine.shift(timedelta(hours=2))
    campaigns.run(world)
    due += ["campaign scheduled", "campaign scheduled", "scheduled", "scheduled reply", "batch"]
    assert delivered(world) == sorted(due)

    for name in ("draft", "paused"):
        old.api.post(f"/campaigns/{old.campaigns[name]}/start")
    campaigns.run(world)
    assert delivered(world) == sorted([*due, *["campaign draft", "campaign paused"] * 2])
    statuses = {name: old.api.get(f"/campaigns/{id}")["status"] for name, id in old.campaigns.items()}
    assert statuses == {**dict.fromkeys(old.campaigns, "completed"), "cancelled": "cancelled"}


def test_a_waiting_event_is_posted_with_the_old_secret(old, settings):
    settings.ALLOW_PRIVATE_ENDPOINTS = True
    sender = EventSender(wake=lambda: None)
    with Receiver() as receiver:
        EventEndpoint.objects.filter(id=old.endpoint["id"]).update(url=receiver.url)
        eventually(lambda: sender.step() or receiver.posts)
        sender.drain()
    assert Webhook(old.endpoint["secret"]).verify(*receiver.posts[0])["type"] == "conversation.handoff"

"""Writes this release's fixture for test_releases.py. See docs/upgrades.md.

It runs as a test, so that it has the sandbox and a database, but only when it is named to pytest.
It imports nothing from its own folder, so that it can be copied into the checkout of a release.
"""

import gzip
import json
import os
import re
import subprocess
import tomllib
from datetime import date, timedelta
from itertools import count
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from allauth.account.models import EmailAddress, EmailConfirmation
from allauth.socialaccount.models import SocialAccount, SocialApp, SocialToken
from django.apps import apps
from django.contrib.admin.models import ADDITION, LogEntry
from django.contrib.auth.models import Group, Permission
from django.db import connection
from django.test import Client

from conversations import clock
from conversations.models import Event, EventDelivery, Notification, PriceRate, SavedReply
from conversations.models.notifications import Status
from conversations.services.auth import key_usage
from conversations.services.auth.api_keys import issue_key, revoke_key
from conversations.services.events.emit import number_events
from conversations.services.health import heartbeat
from conversations.services.inbox import actions, labels, notes, read_receipts, typing_indicators
from tests.factories import PASSWORD, UserFactory
from tests.signin.support import turn_on_second_factor
from tests.support import campaigns
from tests.support.api import Api
from tests.support.commands import run
from tests.support.stack import ROOT
from tests.support.world import incoming

pytestmark = pytest.mark.django_db(transaction=True)

FILE = "%PDF-1.4 A small invoice"
_phones = (f"+5939910000{n:02}" for n in count(1))


def test_make_fixture(world, settings, tmp_path, time_machine):
    settings.MEDIA_ROOT = tmp_path
    settings.ALLOW_PRIVATE_ENDPOINTS = True
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.PBKDF2PasswordHasher"]
    shop = world.add_shop(tenant__slug="clinica", tenant__time_zone="America/Guayaquil")
    other_shop = world.add_shop(tenant__slug="tienda")
    other_shop.write("Otra empresa")
    api = Api(shop.key)
    endpoint = api.post(
        "/event-endpoints", 201, url="http://127.0.0.1:9/hook", types=["conversation.handoff"]
    )
    staff, sign_in = add_people(shop)
    scene = SimpleNamespace(world=world, shop=shop, api=api, staff=staff)

    conversations = add_conversations(scene)
    notifications = add_sent_notifications(scene)
    campaign_ids = add_campaigns(scene)
    # Nothing is sent from here on, so the rest stays in its queue.
    notifications |= add_unsent_notifications(scene)
    add_the_rest(scene)
    revoked_key, revoked_secret = issue_key(shop.tenant, name="revoked")
    revoke_key(revoked_key)

    time_machine.move_to(clock.now() + timedelta(seconds=1), tick=False)
    answers = read_everything(api)
    key_usage.save()
    empty = [
        m._meta.db_table for m in apps.get_models(include_auto_created=True) if not m._base_manager.exists()
    ]
    assert empty == [], "Give these tables a row."
    assert set(Notification.objects.values_list("status", flat=True)) == set(Status.values)
    facts = {
        "made_at": clock.now(),
        "encryption_keys": settings.ENCRYPTION_KEYS,
        "key": shop.key,
        "revoked_key": revoked_secret,
        "other_tenants_key": other_shop.key,
        "sign_in": sign_in,
        "file": FILE,
        "webhook_path": shop.account.app.webhook_path,
        "number": {
            "phone_number_id": shop.number,
            "waba_id": shop.account.waba_id,
            "access_token": shop.account.access_token,
            "app_secret": shop.account.app.secret,
        },
        "endpoint": {"id": endpoint["id"], "secret": endpoint["secret"]},
        "conversations": {name: conversation.id for name, conversation in conversations.items()},
        "notifications": notifications,
        "campaigns": campaign_ids,
    }

    release = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    folder = ROOT / "tests/upgrades/releases" / f"{release}-{connection.vendor}"
    folder.mkdir(parents=True)
    run("backup", folder / "backup.zip")
    (folder / "database.sql.gz").write_bytes(gzip.compress(dump_database().encode()))
    (folder / "answers.json.gz").write_bytes(gzip.compress(json.dumps(answers).encode()))
    (folder / "facts.json").write_text(json.dumps(facts, indent=2, default=str) + "\n")


def add_people(shop):
    admin = shop.add_staff("admin", email="admin@example.com", name="Begoña 😀").user
    staff = shop.add_staff(email="staff@example.com", language="es")
    shop.add_staff("supervisor", email="supervisor@example.com", password_set_by=shop.tenant)
    operator = UserFactory(email="operator@example.com", is_superuser=True)
    secret, codes = turn_on_second_factor(Client(), admin)
    Client().post("/accounts/login/", {"login": staff.user.email, "password": PASSWORD})

    # The tables of Django and allauth that the product itself seldom or never fills.
    permission = Permission.objects.get(codename="view_tenant")
    group = Group.objects.create(name="Auditors")
    group.permissions.add(permission)
    operator.groups.add(group)
    operator.user_permissions.add(permission)
    LogEntry.objects.log_actions(operator.pk, [shop.tenant], ADDITION)
    EmailConfirmation.create(
        EmailAddress.objects.create(user=operator, email=operator.email, verified=True, primary=True)
    )
    app = SocialApp.objects.create(provider="openid_connect", name="Provider", client_id="client")
    account = SocialAccount.objects.create(user=operator, provider="sso", uid="1", extra_data={"sub": "1"})
    SocialToken.objects.create(app=app, account=account, token="token")
    return staff, {"password": PASSWORD, "app_secret": secret, "recovery_code": codes[0]}


def add_conversations(scene):
    shop, api = scene.shop, scene.api
    states = ("waiting", "with_ai", "handed_off", "held", "resolved", "waiting_again", "with_file", "merged")
    phones = {state: next(_phones) for state in states}
    made = {state: shop.write(f"Hola, {state}", phone=phones[state], name="Ana Muñoz") for state in states}
    shop.write('Línea\n"dos" 😀', phone=phones["waiting"], name="Ana Muñoz")
    for state in ("with_ai", "resolved", "waiting_again"):
        api.reply(made[state], text="Claro")
    api.reply(made["handed_off"], text="Te paso con alguien", handoff=True, handoff_note="Pide un descuento")
    scene.world.work()

    api.post(f"/whatsapp-conversations/{made['held'].id}/take-over", 200)
    actions.assign(scene.staff, made["held"].id, scene.staff.user.pk)
    notes.add_note(scene.staff, made["held"].id, notes.NewNote("Cliente frecuente"))
    labels.add_label(scene.staff, made["held"].id, "VIP")
    for state in ("resolved", "waiting_again"):
        api.post(f"/whatsapp-conversations/{made[state].id}/resolve", 200)
    shop.write("Otra duda", phone=phones["waiting_again"])
    document = {**shop.meta.add_media(FILE.encode(), "application/pdf"), "filename": "factura.pdf"}
    shop.write(phone=phones["with_file"], message={"type": "document", "document": document})
    scene.world.work()

    made["no_phone"] = shop.write("Sin teléfono", phone=None, user_id="EC.77")
    made["merged_away"] = shop.write("Soy yo", phone=None, user_id="EC.78")
    notice = {"type": "user_changed_user_id", "user_id": "EC.78", "wa_id": next(_phones).lstrip("+")}
    shop.post(shop.change(messages=[incoming(phone=phones["merged"], type="system", system=notice)]))
    made["opted_out"] = shop.write("BAJA", phone=next(_phones))
    api.post(f"/whatsapp-conversations/{made['opted_out'].id}/resolve", 200)

    original = incoming("A las 8", phone=phones["with_file"])
    edit = {"original_message_id": original["id"], "message": {"type": "text", "text": {"body": "A las 9"}}}
    shop.post(shop.change(messages=[original, incoming(phone=phones["with_file"], type="edit", edit=edit)]))
    return made


def notify(scene, name, **fields):
    """The name goes into the message, so that a test can tell which one reached the customer."""
    request = {"to": next(_phones), "template": "seguimiento", "parameters": [name], **fields}
    return scene.api.post("/notifications", key=f"key-{name}", **request)["notification_id"]


def add_sent_notifications(scene):
    meta, ids = scene.world.meta, {}
    for status, receipts in [("sent", ["sent"]), ("delivered", ["delivered"]), ("read", ["sent", "read"])]:
        meta.configure(receipts=receipts)
        ids[status] = notify(scene, status)
        scene.world.work()
    for status, fault in [("failed", "failed_receipt"), ("unknown", "disconnect")]:
        meta.add_fault(fault)
        ids[status] = notify(scene, status)
        scene.world.work()
    closed = scene.shop.write("Hace días", phone=next(_phones), hours_ago=30)
    fallback = {"fallback_template_id": scene.shop.template().id, "fallback_parameters": ["Ana"]}
    reply = scene.api.reply(closed, text="held", send_when_reopened=True, **fallback)
    scene.world.work()
    return ids | {"held": reply["held_notification_id"]}


def add_campaigns(scene):
    def upload(name, first):
        phones = [f"0992{first:06}", f"0992{first + 1:06}", "12", f"0992{first:06}"]  # Two are left out.
        rows = "nombre,celular\n" + "".join(f"{name},{phone}\n" for phone in phones)
        return campaigns.draft(scene.shop, rows, name=name).id

    states = ("completed", "draft", "scheduled", "paused", "cancelled", "running")
    ids = {state: upload(f"campaign {state}", 10 * n) for n, state in enumerate(states, start=1)}
    scene.api.post(f"/campaigns/{ids['completed']}/start")
    campaigns.run(scene.world)
    scene.api.post(f"/campaigns/{ids['scheduled']}/start", send_at=clock.now() + timedelta(hours=2))
    for state in ("paused", "cancelled", "running"):
        scene.api.post(f"/campaigns/{ids[state]}/start")
    campaigns.feed()
    scene.api.post(f"/campaigns/{ids['paused']}/pause", 200)
    scene.api.post(f"/campaigns/{ids['cancelled']}/cancel", 200)
    return ids


def add_unsent_notifications(scene):
    later = clock.now() + timedelta(hours=2)
    ids = {status: notify(scene, status) for status in ("pending", "cancelled")}
    scene.api.post(f"/notifications/{ids['cancelled']}/cancel", 200)
    ids["scheduled"] = notify(scene, "scheduled", send_at=later)
    conversation = scene.shop.write("Avísame luego", phone=next(_phones))
    ids["scheduled_reply"] = scene.api.reply(conversation, text="scheduled reply", send_at=later)[
        "notification_id"
    ]
    item = {"to": next(_phones), "template": "seguimiento", "parameters": ["batch"], "send_at": later}
    scene.api.post("/notifications/batch", key="key-batch", notifications=[item])
    return ids


def add_the_rest(scene):
    shop = scene.shop
    SavedReply.objects.create(tenant=shop.tenant, shortcut="hola", text="Hola {name}")
    PriceRate.objects.create(
        tenant=shop.tenant, category="utility", price="0.0113", valid_from=date(2026, 1, 1)
    )
    conversation = shop.write("Leído", phone=next(_phones))
    read_receipts.mark_read(scene.staff, conversation.id)
    typing_indicators.set_typing(scene.staff, conversation.id, typing=True)
    shop.tool("list_conversations")
    heartbeat.beat()
    shop.post_body(b"\xff not JSON")
    shop.post(shop.change(messages=[incoming("Aún sin aplicar", phone=next(_phones))]), apply=False)
    number_events()
    assert EventDelivery.objects.get().event.type == Event.Type.CONVERSATION_HANDOFF


def read_everything(api):
    """The API's answers by path, which later releases must still give."""
    paths = ["/whatsapp-accounts", "/whatsapp-templates", "/event-endpoints", "/events?limit=1000"]
    paths += ["/notifications?limit=100", "/whatsapp-conversations?limit=100"]
    answers = {path: api.call("GET", path).json() for path in paths}
    paths = [f"/notifications/{row['id']}" for row in answers[paths[-2]]["notifications"]] + [
        f"/whatsapp-conversations/{row['id']}/messages" for row in answers[paths[-1]]["conversations"]
    ]
    return answers | {path: api.call("GET", path).json() for path in paths}


def dump_database():
    if connection.vendor == "sqlite":
        return "\n".join(connection.connection.iterdump())
    url = urlsplit(os.environ["DATABASE_URL"])._replace(path=connection.settings_dict["NAME"]).geturl()
    command = ["pg_dump", "--inserts", "--no-owner", "--no-privileges", url]
    script = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return re.sub(r"(?m)^\\(un)?restrict .*\n", "", script)  # Only psql understands these lines.

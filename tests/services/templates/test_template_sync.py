from datetime import timedelta

import pytest

from conversations import clock
from conversations.services.templates.sync import MIN_BETWEEN_SYNCS, SYNC_EVERY
from conversations.tasks import sync_templates
from tests.support.world import ANA, run_due


@pytest.fixture
def sync_after(time_machine):
    def sync(wait):
        time_machine.move_to(clock.now() + wait + timedelta(seconds=1))
        run_due(sync_templates)

    return sync


def notice(name="aviso", text="Hola"):
    return {"name": name, "language": "es", "components": [{"type": "BODY", "text": text}]}


def texts(api, **query):
    return {item["name"]: item["text"] for item in api.get("/whatsapp-templates", **query)["templates"]}


def about(template, field, **value):
    return {"field": field, "value": {"message_template_id": int(template.meta_id), **value}}


def test_the_hourly_sync_finds_what_no_webhook_told(api, shop, sync_after):
    shop.set_templates(notice(), notice("viejo"))
    kept = shop.template("aviso").id
    shop.meta.set_templates(shop.account.waba_id, [notice(text="Editado"), notice("nuevo")])
    sync_after(SYNC_EVERY / 2)
    assert texts(api) == {"aviso": "Hola", "viejo": "Hola"}
    sync_after(SYNC_EVERY / 2)
    assert (texts(api), shop.template("aviso").id) == ({"aviso": "Editado", "nuevo": "Hola"}, kept)
    assert texts(api, status="deleted", name="viejo") == {"viejo": "Hola"}


def test_a_failed_sync_deletes_nothing_and_is_tried_again(api, shop, sync_after):
    before = texts(api)
    shop.meta.set_templates(shop.account.waba_id, [notice()])
    shop.meta.add_number(shop.number, access_token="another")
    sync_after(SYNC_EVERY)
    assert texts(api) == before
    shop.meta.add_number(shop.number, access_token=shop.account.access_token)
    sync_after(timedelta(seconds=sync_templates.lease))
    assert texts(api) == {"aviso": "Hola"}


def test_a_pause_stops_sends_at_once_until_it_is_lifted(api, shop, other_shop, world):
    send = {"to": ANA, "template": "seguimiento", "parameters": ["Ana"]}
    queued = api.post("/notifications", **send)["notification_id"]
    shop.meta.set_template_status(shop.account.waba_id, "seguimiento", "PAUSED")
    world.work()
    assert api.post("/notifications", 409, **send)["code"] == "template_not_approved"
    assert api.get(f"/notifications/{queued}")["error"]["code"] == "template_not_approved"
    assert other_shop.template().status == "APPROVED"
    shop.meta.set_template_status(shop.account.waba_id, "seguimiento", "REINSTATED")
    world.work()
    api.post("/notifications", **send)


def test_a_webhook_about_an_unknown_template_brings_a_sync(api, shop, world, sync_after):
    shop.meta.set_templates(shop.account.waba_id, [notice()])
    shop.meta.set_template_status(shop.account.waba_id, "aviso", "APPROVED")
    world.work()
    sync_after(MIN_BETWEEN_SYNCS)
    assert texts(api) == {"aviso": "Hola"}


def test_category_and_quality_follow_their_webhooks(api, shop):
    shop.post(
        about(shop.template(), "template_category_update", new_category="MARKETING"),
        about(shop.template(), "message_template_quality_update", new_quality_score="RED"),
    )
    assert set(texts(api, category="marketing")) == {"seguimiento", "promocion"}
    assert shop.template().quality == "RED"


def test_a_late_webhook_does_not_undo_a_newer_status(shop, time_machine):
    shop.post(about(shop.template(), "message_template_status_update", event="DISABLED"))
    time_machine.move_to(clock.now() - timedelta(minutes=5))
    shop.post(about(shop.template(), "message_template_status_update", event="APPROVED"))
    assert shop.template().status == "DISABLED"


def test_the_list_pages(api, shop):
    first = api.get("/whatsapp-templates", limit=3)
    rest = api.get("/whatsapp-templates", cursor=first["next_cursor"])
    assert first["templates"] + rest["templates"] == api.get("/whatsapp-templates")["templates"]
    assert (len(rest["templates"]), rest["next_cursor"]) == (1, None)

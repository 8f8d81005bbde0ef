"""Tenant settings, saved replies, event endpoints and unapplied webhooks."""

from datetime import timedelta

import pytest
import time_machine
from django.forms import model_to_dict

from conversations import clock
from conversations.event_delivery.queue import record_and_claim
from conversations.models import Customer, EventEndpoint, Label, Message, SavedReply, Tenant, UnappliedWebhook
from conversations.services.events.emit import number_events
from conversations.services.events.endpoints import register_endpoint
from conversations.tasks import report_failed_events
from tests.factories import AccountFactory
from tests.support.admin import admin_url, errors, trail
from tests.support.world import incoming, run_due


def save_settings(admin, shop, **fields):
    present = {name: value for name, value in model_to_dict(shop.tenant).items() if value is not None}
    return admin.do(shop.tenant, "change", **{**present, **fields})


def test_an_admin_changes_settings_and_adds_no_tenant(admin, shop):
    assert admin.get(admin_url(Tenant))["Location"] == admin_url(Tenant, "change", shop.tenant)
    save_settings(admin, shop, slug="other", country="mx", time_zone="America/Mexico_City")
    tenant = Tenant.objects.get()
    assert (tenant.slug, tenant.country, trail(tenant)) == (shop.tenant.slug, "MX", ["changed"])
    assert admin.add(Tenant, slug="mine", name="Mine").status_code == 403


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("country", "ZZ"),
        ("time_zone", "../etc"),
        ("ai_wait_minutes", 2**31 - 1),
        ("start_words", "alta, Stop"),
    ],
)
def test_a_bad_setting_is_named(admin, shop, field, value):
    assert list(errors(save_settings(admin, shop, **{field: value}))) == [field]


def test_times_are_typed_and_shown_in_the_tenants_zone(admin, shop):
    save_settings(admin, shop, time_zone="America/Guayaquil")
    admin.do(shop.api_key, "change", name="a", scopes=["read"], expires_at="2100-01-01T10:00")
    shop.api_key.refresh_from_db()
    assert shop.api_key.expires_at.hour == 15
    assert "2100-01-01T10:00:00" in admin.read(shop.api_key)


def test_a_repeated_shortcut_is_refused_when_added_or_renamed(admin, shop):
    for shortcut in ("hola", "adiós"):
        assert admin.add(SavedReply, tenant=shop.tenant.id, shortcut=shortcut, text="…").status_code == 302
    assert errors(admin.add(SavedReply, tenant=shop.tenant.id, shortcut="hola", text="…"))
    assert errors(admin.do(SavedReply.objects.get(shortcut="adiós"), "change", shortcut="hola", text="…"))


def test_deleting_a_label_asks_first_and_keeps_its_conversations(admin, shop):
    label, conversation = Label.objects.create(tenant=shop.tenant, name="vip"), shop.write()
    conversation.labels.add(label)
    chosen = {"action": "delete_selected", "_selected_action": label.id}
    assert "<li>vip</li>" in admin.post(admin_url(Label), chosen).text
    admin.post(admin_url(Label), {**chosen, "post": "yes"})
    conversation.refresh_from_db()
    assert (conversation.labels.count(), trail(label)) == (0, ["deleted"])


def test_an_endpoint_is_added_replayed_and_removed(admin, shop):
    assert "url" in errors(admin.add(EventEndpoint, tenant=shop.tenant.id, url="ftp://example.com"))
    answer = admin.add(EventEndpoint, tenant=shop.tenant.id, url="https://example.com/events")
    endpoint = EventEndpoint.objects.get()
    assert endpoint.secret in answer.text
    assert "url" in errors(admin.do(endpoint, "change", url="ftp://example.com"))
    shop.write()
    number_events()
    endpoint.deliveries.update(status="failed", due_at=None)
    admin.do(endpoint, "replay")
    assert endpoint.deliveries.get().status == "pending"
    admin.do(endpoint, "delete", post="yes")
    assert not EventEndpoint.objects.exists()
    assert trail(endpoint) == ["added", "replayed", "deleted"]


def test_a_webhook_for_a_number_connected_later_is_replayed(admin, operator, shop):
    change = shop.change(messages=[incoming("Llegué antes")], metadata={"phone_number_id": "555"})
    shop.post(change)
    kept = UnappliedWebhook.objects.get()
    assert admin.do(kept, "replay").status_code == 404  # It may be any tenant's.
    assert "Llegué antes" in operator.read(kept)

    operator.do(kept, "replay")
    shop.world.apply_webhooks()
    kept = UnappliedWebhook.objects.get()
    AccountFactory(tenant=shop.tenant, app=shop.account.app, phone_number_id="555")
    operator.do(kept, "replay")
    shop.world.apply_webhooks()
    assert Message.objects.get().payload == {"body": "Llegué antes"}
    assert not UnappliedWebhook.objects.exists()


def test_a_body_that_is_not_json_is_shown_as_text(operator, shop):
    shop.post_body(b"<script>\xff")
    assert "&lt;script&gt;" in operator.read(UnappliedWebhook.objects.get())


@pytest.mark.parametrize("typed", ["  begoña   MUNOZ", "@begona", "+593 99 000-0777", "099 000 0777"])
def test_customers_are_searched_as_conversations_are(admin, shop, typed):
    shop.write(phone="+593990000777", name="Begoña Muñoz")
    shop.write(name="Ana")
    found = admin.get(admin_url(Customer), {"q": typed}).context["cl"].result_list
    assert [customer.name for customer in found] == ["Begoña Muñoz"]


def test_keeping_messages_for_fewer_days_must_be_confirmed(admin, shop):
    def days():
        return Tenant.objects.get().retention_days

    shop.write(hours_ago=24 * 100), shop.write(hours_ago=24 * 40), shop.write()
    asked = admin.open(shop.tenant).send(retention_days=90)
    assert "older than 90 days. Messages that go now: 1." in asked.answer.text
    assert 'type="checkbox" name="confirmed_days" value="90"' in asked.answer.text
    assert list(errors(asked.send().answer)) == ["confirmed_days"]
    asked_again = asked.send(retention_days=30, confirmed_days=90)
    assert "Messages that go now: 2." in asked_again.answer.text
    assert ("confirmed_days" in asked_again.values, days()) == (False, None)

    asked_again.send(confirmed_days=30)
    assert days() == 30
    admin.open(shop.tenant).send(retention_days=60)
    assert days() == 60
    assert list(errors(admin.open(shop.tenant).send(retention_days=3).answer)) == ["retention_days"]


def test_a_company_takes_its_countrys_time_zone(operator, shop):
    operator.open(Tenant).send(slug="sol", name="Sol", country="ni")
    assert Tenant.objects.get(slug="sol").time_zone == "America/Managua"
    assert f"{shop.tenant} has no time zone" in operator.get("/admin/").text
    operator.open(shop.tenant).send(time_zone="Etc/UTC")
    assert "has no time zone" not in operator.get("/admin/").text


def test_events_that_run_out_of_retries_raise_an_alert_until_they_are_replayed(admin, shop, mailoutbox):
    def miss_an_event():
        shop.write()
        number_events()
        endpoint.deliveries.update(expires_at=clock.now())
        assert record_and_claim(endpoint.id, {}, room=16) == []
        run_due(report_failed_events)

    endpoint = register_endpoint(
        shop.agent, url="https://example.com/secret-path", types=["message.received"]
    )
    miss_an_event()
    assert "did not reach example.com." in admin.get("/admin/").text
    assert "Missed events" in admin.get(admin_url(EventEndpoint)).text
    assert "1 event ran out of retries" in admin.read(endpoint)
    (email,) = mailoutbox
    assert email.to == [admin.user.email]
    assert admin_url(EventEndpoint, "change", endpoint) in email.body and "secret-path" not in email.body

    miss_an_event()
    assert len(mailoutbox) == 1
    with time_machine.travel(clock.now() + timedelta(hours=25)):
        run_due(report_failed_events)
    assert len(mailoutbox) == 2
    admin.do(endpoint, "replay")
    assert "ran out of retries" not in admin.get("/admin/").text

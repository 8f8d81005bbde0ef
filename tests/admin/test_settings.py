"""Tenant settings, saved replies, event endpoints and unapplied webhooks."""

import pytest
from django.forms import model_to_dict

from conversations.models import Customer, EventEndpoint, Label, Message, SavedReply, Tenant, UnappliedWebhook
from conversations.services.events import number_events
from tests.factories import AccountFactory
from tests.support.admin import admin_url, errors, trail
from tests.support.world import incoming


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

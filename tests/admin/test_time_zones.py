from io import StringIO

import phonenumbers
import pytest
from django.core.management import CommandError, call_command

from conversations.models import Tenant
from conversations.services.numbers.time_zones import TIME_ZONES, likely_zone


@pytest.mark.parametrize(
    ("country", "phone", "zone"),
    [
        ("EC", "", "America/Guayaquil"),
        ("EC", "+1 555-010-0001", "America/Guayaquil"),
        ("NI", "", "America/Managua"),
        ("AR", "", "America/Argentina/Buenos_Aires"),
        ("MX", "+52 1 55 1234 5678", "America/Mexico_City"),
        ("MX", "+52 664 123 4567", "America/Tijuana"),
        ("BR", "", "America/Sao_Paulo"),
        ("BR", "55 92 99123-4567", "America/Manaus"),
        ("ES", "", "Europe/Madrid"),
        ("", "", "UTC"),
    ],
)
def test_a_countrys_likely_zone(country, phone, zone):
    assert likely_zone(country, phone) == zone


def test_every_country_has_a_zone_that_the_admin_offers():
    assert {likely_zone(country) for country in phonenumbers.SUPPORTED_REGIONS} <= set(TIME_ZONES)


def test_connect_sets_the_zone_from_the_country_and_keeps_a_chosen_one(shop, monkeypatch):
    def connect(**options):
        ids = {"phone_number_id": shop.number, "waba_id": shop.account.waba_id}
        call_command("connect", tenant=shop.tenant.slug, **ids, **options, stdout=(output := StringIO()))
        zone = Tenant.objects.get().time_zone
        assert f"use {zone} time" in output.getvalue()
        return zone

    monkeypatch.setenv("WHATSAPP_ACCESS_TOKEN", shop.account.access_token)
    monkeypatch.setenv("WHATSAPP_APP_SECRET", shop.account.app.secret)
    monkeypatch.setenv("WHATSAPP_VERIFY_TOKEN", "words")
    assert connect() == "UTC"  # Renewing a token moves no report.
    assert connect(country="ec") == "America/Guayaquil"
    assert connect(time_zone="Pacific/Galapagos") == connect(country="EC") == "Pacific/Galapagos"
    with pytest.raises(CommandError, match="Quito is not a time zone"):
        connect(time_zone="Quito")

import pytest
from django.apps import apps
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from conversations import models
from conversations.services.media.deletion import delete_discarded
from conversations.services.numbers import removal
from conversations.services.templates import samples
from tests.support.admin import errors, trail


def remove(admin, shop):
    return admin.open(shop.account, "remove").send(phone_number_id=shop.number).answer


def add_campaign(shop, status):
    owner = {"tenant": shop.tenant, "account": shop.account, "template": shop.template()}
    return models.Campaign.objects.create(**owner, name="Citas", status=status)


def test_a_number_leaves_nothing_behind_and_another_company_connects_it(operator, shop, other_shop):
    shop.reply(shop.write("Mi secreto"))
    shop.world.work()
    shop.reply(shop.write(), "Todavía sin enviar")
    add_campaign(shop, "completed")
    file = samples.keep(shop.account, ContentFile(b"%PDF-1.4", "a.pdf")).file.name
    theirs = other_shop.write()

    assert remove(operator, shop).status_code == 302
    shop.world.work()
    delete_discarded()
    assert len(shop.delivered()) == 1
    assert not default_storage.exists(file)
    for table in apps.get_app_config("conversations").get_models():
        stored = str(list(table.objects.values_list()))
        assert "Mi secreto" not in stored, table
        assert table is models.AuditEntry or str(shop.account.id) not in stored, table
    assert not shop.tenant.templates.exists()
    assert list(models.Conversation.objects.all()) == [theirs]
    assert trail(shop.account) == ["erased", "deleted"]

    account = shop.account
    operator.open(models.WhatsAppAccount).send(
        **{"tenant": other_shop.tenant.id, "phone_number_id": shop.number, "waba_id": account.waba_id},
        **{"access_token": account.access_token, "app_secret": account.app.secret, "verify_token": "words"},
    )
    shop.meta.write(shop.number, phone="+593990000002", text="Hola")
    shop.world.work()
    assert models.Conversation.objects.filter(tenant=other_shop.tenant).count() == 2


def test_the_companys_other_number_keeps_its_conversations_and_templates(admin, shop, world):
    sibling = world.add_shop(tenant=shop.tenant, waba_id=shop.account.waba_id)
    shop.write()
    conversation = sibling.write()
    remove(admin, shop)
    assert list(models.Conversation.objects.all()) == [conversation]
    assert sibling.template()


def test_removal_needs_the_id_the_present_count_and_no_active_campaign(admin, shop):
    tab = admin.open(shop.account, "remove")
    assert list(errors(tab.send(phone_number_id="1").answer)) == ["phone_number_id"]
    shop.write()
    assert tab.send(phone_number_id=shop.number).is_refused_as_stale
    add_campaign(shop, "scheduled")
    assert "cancel the campaign “Citas”" in errors(remove(admin, shop))["__all__"]
    assert models.Conversation.objects.exists()


@pytest.mark.once
def test_a_send_in_flight_does_not_stop_the_other_numbers(shop, other_shop):
    shop.reply(shop.write())
    shop.world.dispatcher.step()
    assert shop.world.dispatcher.in_flight
    removal.remove_number(shop.account, by=None)
    other_shop.reply(other_shop.write())
    shop.world.work()
    assert len(other_shop.delivered()) == 1

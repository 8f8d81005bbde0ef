import io
import json
from zipfile import ZipFile

import pytest
from django.core.management import CommandError

from conversations.models import (
    AuditEntry,
    Campaign,
    CampaignRow,
    Conversation,
    Customer,
    Message,
    UnappliedWebhook,
)
from conversations.services.contacts.consent import is_opted_out
from conversations.services.sending import notifications
from tests.support import campaigns
from tests.support.commands import PDF, run, send_pdf, tables_that_mention
from tests.support.world import ANA, incoming

LUIS, ANA_ID = "+593990000002", "EC.1349120865530274"
TRACES = (ANA[4:], ANA_ID, "Zambrano", "mi diagnóstico", "factura.pdf")


def notify(shop, key):
    request = {"to": ANA, "template": "seguimiento", "parameters": ["Zambrano"], "idempotency_key": key}
    return notifications.notify(shop.agent, notifications.NewNotification(**request))


@pytest.fixture
def ana(world, shop, media_folder):
    """She is in every place that can hold a customer."""
    shop.write("Hola", phone=None, user_id=ANA_ID, name="Ana Zambrano")
    notify(shop, "order-1")
    conversation = shop.write(
        "Les envío mi diagnóstico", user_id=ANA_ID, name="Ana Zambrano"
    )  # Merges the two
    send_pdf(shop, user_id=ANA_ID)
    shop.reply(conversation, "Gracias, señora Zambrano")
    campaigns.draft(shop, f"nombre,celular\nZambrano,{ANA}\nZambrano otra vez,0{ANA[4:]}\nLuis,{LUIS}\n")
    world.work()
    shop.post(shop.change(messages=[incoming("mi diagnóstico", timestamp="never")]))
    both = [incoming("Otra vez mi diagnóstico"), incoming("Soy Luis", phone=LUIS)]
    shop.post(shop.change(messages=both), apply=False)
    return conversation


def erase(shop, *options, phone=ANA):
    return run("erase-customer", "--tenant", shop.tenant.slug, "--phone", phone, "--yes", *options)


def test_an_export_holds_her_data_and_no_one_elses(shop, other_shop, ana, tmp_path):
    other_shop.post(other_shop.change(messages=[incoming("Para otra empresa")]), apply=False)
    run("export-customer", "--tenant", shop.tenant.slug, "--phone", "099 000 0001", tmp_path / "ana.zip")
    archive = ZipFile(tmp_path / "ana.zip")
    data = json.loads(text := archive.read("data.json").decode())
    [conversation], [file] = data["conversations"], data["files"]
    assert conversation["customer"] == {
        "phone": ANA,
        "user_id": ANA_ID,
        "name": "Ana Zambrano",
        "username": "",
    }
    assert len(conversation["messages"]) == 6
    assert archive.read(file["path"]) == PDF
    assert file["filename"] == "../factura.pdf"
    assert ".." not in file["path"]
    assert len(data["webhooks"]) == 2
    assert len(data["campaign_rows"]) == 2
    assert "message.received" in {event["type"] for event in data["events"]}
    assert "Luis" not in text
    assert "otra empresa" not in text
    assert (tmp_path / "ana.zip").stat().st_mode & 0o777 == 0o600
    assert AuditEntry.objects.get(action="exported").target_id == str(ana.id)


def test_erasure_leaves_no_trace_and_harms_no_one_else(world, shop, ana, media_folder):
    held_in = {
        "customer",
        "message",
        "event",
        "campaignrow",
        "idempotencykey",
        "storedwebhook",
        "unappliedwebhook",
    }
    assert tables_that_mention(*TRACES) >= held_in
    erase(shop)
    assert tables_that_mention(*TRACES) == set()
    assert not [path for path in media_folder.rglob("*") if path.is_file()]
    world.work()
    assert [message.payload["body"] for message in Message.objects.all()] == ["Soy Luis"]
    assert Campaign.objects.get().recipient_count == 1
    assert AuditEntry.objects.get(action="erased").tenant == shop.tenant


def test_erasure_finds_campaign_rows_whose_phone_was_not_read(shop):
    campaigns.draft(shop, f"nombre;celular\nZambrano;0{ANA[4:]} / {LUIS}\nZambrano;{ANA[5:]}\nEva;12345\n")
    unmapped = campaigns.draft(shop, f"nombre;celular\nZambrano;{ANA}\nLuis;{LUIS}\n")
    Campaign.objects.filter(id=unmapped.id).update(phone_column=None)
    unmapped.rows.update(phone="", phone_key="", state="invalid")
    erase(shop)
    assert sorted(row.cells[0] for row in CampaignRow.objects.all()) == ["Eva", "Luis"]


def test_a_retry_after_erasure_sends_nothing(shop, ana):
    erase(shop)
    assert notify(shop, "order-1")["duplicate"]
    assert not Customer.objects.exists()


def test_erasure_spares_another_tenant_and_whoever_quotes_her_phone(world, shop, other_shop):
    other_shop.write("A la otra empresa")
    shop.write()
    shop.post(shop.change(messages=[incoming(f"Llamen al {ANA}", phone=LUIS)]), apply=False)
    shop.post(other_shop.change(messages=[incoming("Para un número ajeno")]), apply=False)
    erase(shop)
    world.work()
    assert {message.payload["body"] for message in Message.objects.all()} == {
        "A la otra empresa",
        f"Llamen al {ANA}",
    }
    assert UnappliedWebhook.objects.count() == 1


def test_erasure_covers_each_of_the_tenants_numbers_and_each_spelling(world, shop):
    second = world.add_shop(tenant=shop.tenant)
    shop.write(phone="+5215500000102")
    second.write(phone="+525500000102")
    assert "conversations: 2" in erase(shop, phone="+52 55 0000 0102")
    assert tables_that_mention("5500000102") == set()


def test_an_opt_out_outlives_erasure_unless_it_is_to_be_forgotten(shop):
    shop.write("BAJA")
    assert "opt-out is kept" in erase(shop)
    assert tables_that_mention(ANA[1:]) == {"marketingconsent"}
    assert is_opted_out(shop.write("Hola").customer)
    erase(shop, "--forget-opt-out")
    assert tables_that_mention(ANA[1:]) == set()


def test_erasure_during_a_send_stops_the_rest_and_ignores_the_receipts(world, shop):
    conversation = shop.write()
    shop.reply(conversation, "Primera")
    shop.reply(conversation, "Segunda")
    world.dispatcher.step()
    erase(shop)
    world.work()
    assert [body["text"]["body"] for body in shop.delivered()] == ["Primera"]
    assert tables_that_mention(ANA[1:]) == set()


def test_a_file_that_the_customer_deleted_goes_too(world, shop, media_folder):
    wamid = send_pdf(shop).messages.get().wamid
    shop.post(shop.change(messages=[incoming(type="revoke", revoke={"original_message_id": wamid})]))
    run("prune")
    assert not [path for path in media_folder.rglob("*") if path.is_file()]


def test_the_commands_say_why_they_do_nothing(shop, other_shop):
    theirs, ours = other_shop.write(), shop.write(phone=None, user_id=ANA_ID)
    for options, cause in [
        (("--phone", ANA, "--yes"), "holds nothing"),
        (("--phone", "12", "--yes"), "not a valid phone"),
        (("--conversation", theirs.id, "--yes"), "not found"),
        (("--conversation", ours.id), "Add --yes"),
    ]:
        with pytest.raises(CommandError, match=cause):
            run("erase-customer", "--tenant", shop.tenant.slug, *options)
    run("erase-customer", "--tenant", shop.tenant.slug, "--conversation", ours.id, "--yes")
    assert list(Conversation.objects.all()) == [theirs]


def test_an_admin_finds_exports_and_erases_only_their_own_customers(client, shop, other_shop, media_folder):
    ours, theirs = send_pdf(shop, name="Ana Muñoz").customer, other_shop.write(name="Ana Muñoz").customer
    admin, pages = shop.add_staff("admin").user, "/admin/conversations/customer"
    client.force_login(admin)
    for typed in ("munoz", "muñoz ana", "099 000"):
        assert list(client.get(f"{pages}/", {"q": typed}).context["cl"].result_list) == [ours]
    for page in ("export", "erase"):
        assert client.post(f"{pages}/{theirs.id}/{page}/").status_code == 404
    assert len(ZipFile(io.BytesIO(client.post(f"{pages}/{ours.id}/export/").getvalue())).namelist()) == 2
    assert f"{ours.id}/erase/" in client.get(f"{pages}/{ours.id}/change/").text
    assert "cannot be undone" in client.get(f"{pages}/{ours.id}/erase/").text
    client.post(f"{pages}/{ours.id}/erase/")
    assert list(Customer.objects.all()) == [theirs]
    done = AuditEntry.objects.filter(action__in=["exported", "erased"])
    assert set(done.values_list("action", "actor")) == {("exported", admin.email), ("erased", admin.email)}

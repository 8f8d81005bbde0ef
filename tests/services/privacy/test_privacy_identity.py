"""Export and erasure reach all that is one person's, and nothing that is another's."""

import json
import time
from datetime import timedelta
from zipfile import ZipFile

import pytest
from django.core.management import CommandError
from hypothesis import given
from hypothesis import strategies as st

from conversations.models import Campaign, CampaignRow, Conversation, Message, UnappliedWebhook
from conversations.whatsapp.webhooks import split
from tests.support import campaigns
from tests.support.api import Api
from tests.support.commands import run, tables_that_mention
from tests.support.world import ANA, incoming

LUIS, NEW_PHONE = "+593990000002", "+593990000077"
ANA_ID, NEW_ID, LUIS_ID = "EC.1349120865530274", "EC.1349120865530999", "EC.2200000000000002"


@pytest.fixture
def second(world, shop):
    """Another number of the same tenant and WABA, on which a customer has the same user id."""
    return world.add_shop(tenant=shop.tenant, waba_id=shop.account.waba_id, app=shop.account.app)


@pytest.fixture
def export(shop, tmp_path):
    def exported(conversation):
        path = tmp_path / f"{time.monotonic_ns()}.zip"
        run("export-customer", "--tenant", shop.tenant.slug, "--conversation", conversation.id, path)
        return ZipFile(path).read("data.json").decode()

    return exported


def erase(conversation):
    return run(
        "erase-customer", "--tenant", conversation.tenant.slug, "--conversation", conversation.id, "--yes"
    )


def write(shop, text, phone, user_id=None):
    message = incoming(text, phone=phone, user_id=user_id)
    shop.post(shop.change(messages=[message]))
    return Conversation.objects.get(messages__wamid=message["id"])


def change_phone(shop):
    notice = {"type": "user_changed_number", "wa_id": NEW_PHONE[1:], "user_id": NEW_ID}
    shop.post(shop.change(messages=[incoming(user_id=ANA_ID, type="system", system=notice)]))


def draft(shop, name, phone=ANA):
    return campaigns.draft(shop, f"nombre,celular\n{name},{phone}\n", whatsapp_account_id=shop.account.id)


def texts():
    return sorted(message.payload["body"] for message in Message.objects.filter(message_type="text"))


def test_a_user_id_is_one_person_on_each_of_the_tenants_numbers(world, shop, second, other_shop, export):
    ana = write(shop, "Primera", None, ANA_ID)
    write(second, "Segunda", None, ANA_ID)
    write(other_shop, "Otra empresa", None, ANA_ID)
    assert "Segunda" in export(ana)
    assert "Otra empresa" not in export(ana)
    assert "conversations: 2" in erase(ana)
    assert texts() == ["Otra empresa"]


def test_a_phone_that_one_number_knows_leads_to_the_rest(world, shop, second):
    other_portfolio = world.add_shop(tenant=shop.tenant)
    ana = write(shop, "Sin teléfono", None, ANA_ID)
    write(second, "Con teléfono", ANA, ANA_ID)
    write(other_portfolio, "Con otro id", ANA, "EC.5")
    write(shop, "Soy Luis", LUIS, LUIS_ID)
    draft(shop, "Zambrano")
    assert "conversations: 3" in erase(ana)
    assert texts() == ["Soy Luis"]
    assert tables_that_mention(ANA[4:], ANA_ID, "Zambrano") == set()


@pytest.mark.parametrize("erased", ["earlier", "later"])
def test_two_owners_of_one_phone_stay_apart(shop, second, export, time_machine, erased):
    """Only the first number has seen that the phone changed hands."""
    owners = {"earlier": write(shop, "earlier", ANA, ANA_ID)}
    draft(shop, "earlier")
    time_machine.move_to(time.time() + 60)
    write(second, "earlier", ANA, ANA_ID)
    time_machine.shift(timedelta(days=100))
    owners["later"] = write(shop, "later", ANA, LUIS_ID)
    draft(shop, "later")
    [kept] = owners.keys() - {erased}
    assert f'"{kept}"' not in export(owners[erased])
    erase(owners[erased])
    assert set(texts()) == {kept}
    assert [row.cells[0] for row in CampaignRow.objects.all()] == [kept]


def test_what_is_held_under_an_earlier_phone_goes_too(world, shop, export, time_machine):
    other_portfolio = world.add_shop(tenant=shop.tenant)
    ana = write(shop, "BAJA", ANA, ANA_ID)
    write(other_portfolio, "Con otro id", ANA, "EC.5")
    draft(shop, "Zambrano antes")
    draft(shop, "Zambrano mal escrito", ANA[5:])
    time_machine.move_to(time.time() + 60)
    change_phone(shop)
    time_machine.shift(timedelta(days=1))
    draft(shop, "Zambrano en una lista atrasada")
    assert len(json.loads(export(ana))["campaign_rows"]) == 3
    with pytest.raises(CommandError, match=f"--conversation {ana.id}"):
        run("erase-customer", "--tenant", shop.tenant.slug, "--phone", ANA, "--yes")
    run("erase-customer", "--tenant", shop.tenant.slug, "--phone", NEW_PHONE, "--yes", "--forget-opt-out")
    assert tables_that_mention(ANA[5:], NEW_PHONE[4:], "Zambrano", "Con otro id") == set()


@pytest.mark.parametrize(("days_later", "has_written"), [(0, True), (200, False)])
def test_the_next_owner_of_an_earlier_phone_keeps_their_data(
    shop, export, time_machine, days_later, has_written
):
    ana = write(shop, "Soy Ana", ANA, ANA_ID)
    draft(shop, "Zambrano")
    time_machine.move_to(time.time() + 60)
    change_phone(shop)
    time_machine.shift(timedelta(days=days_later, seconds=2))
    draft(shop, "Luis")
    if has_written:
        assert "Zambrano" not in export(write(shop, "Soy Luis", ANA, LUIS_ID))
    shop.post(shop.change(messages=[incoming("Luis espera", phone=ANA)]), apply=False)
    assert "Luis" not in export(ana)
    erase(ana)
    shop.world.work()
    assert "Luis espera" in texts()
    assert [row.cells[0] for row in CampaignRow.objects.all()] == ["Luis"]


@pytest.mark.parametrize("later", [(NEW_PHONE, ANA_ID), (ANA, LUIS_ID)], ids=["she moves", "he takes it"])
def test_a_phone_that_changed_with_no_notice_still_finds_her_rows(shop, time_machine, later):
    draft(shop, "Zambrano")
    ana = write(shop, "Soy Ana", ANA, ANA_ID)
    time_machine.move_to(time.time() + 60)
    write(shop, "Hola", *later)
    erase(ana)
    assert tables_that_mention("Zambrano") == set()


def test_a_waiting_message_from_the_phones_new_owner_is_not_hers(shop, export):
    ana = write(shop, "Soy Ana", ANA, ANA_ID)
    shop.post(shop.change(messages=[incoming("Soy Luis", phone=ANA, user_id=LUIS_ID)]), apply=False)
    assert "Luis" not in export(ana)


def test_erasure_counts_each_of_her_rows_out_of_a_campaign(shop):
    ana = write(shop, "Hola", ANA, ANA_ID)
    campaigns.draft(shop, f"nombre,celular\nAna,{ANA}\nAna,{NEW_PHONE}\nLuis,{LUIS}\n")
    change_phone(shop)
    erase(ana)
    assert Campaign.objects.get().recipient_count == 1


def history(shop, *threads):
    return shop.change("history", history=[{"metadata": {"phase": 0}, "threads": list(threads)}])


def thread(phone, *messages):
    return {
        "id": phone[1:],
        "messages": [incoming(m, phone=phone) if type(m) is str else m for m in messages],
    }


def test_a_chunk_of_history_is_divided_among_its_customers(world, shop, export):
    ana = write(shop, "Hola", ANA)
    luis = thread(LUIS, "Soy Luis", f"Luis conoce el {ANA}")
    shop.post(history(shop, thread(ANA, "Mi diagnóstico"), luis), apply=False)
    assert "Mi diagnóstico" in export(ana)
    assert "Luis" not in export(ana)
    erase(ana)
    world.work()
    assert texts() == [f"Luis conoce el {ANA}", "Soy Luis"]


def test_someone_who_is_only_in_a_waiting_webhook_is_erased(shop):
    shop.post(history(shop, thread(ANA, "Hola"), thread(LUIS, "Soy Luis")), apply=False)
    run("erase-customer", "--tenant", shop.tenant.slug, "--phone", ANA, "--yes")
    shop.world.work()
    assert texts() == ["Soy Luis"]


@pytest.mark.parametrize("bad", [incoming("Mala", timestamp="never"), 7, None])
def test_a_bad_message_of_a_chunk_is_kept_alone(shop, bad):
    shop.post(history(shop, thread(ANA, "Antes", bad, "Después"), "no thread", thread(LUIS, "Soy Luis")))
    assert texts() == ["Antes", "Después", "Soy Luis"]
    kept = UnappliedWebhook.objects.all()
    assert len(kept) == 2
    assert not [row for row in kept if b"Luis" in bytes(row.body) or "Error" in row.reason]


@given(st.lists(st.lists(st.integers(0, 9), max_size=4), min_size=1, max_size=4))
def test_splitting_history_loses_nothing_and_can_be_repeated(threads):
    chunk = {
        "threads": [{"id": str(n), "messages": [{"id": m} for m in ids]} for n, ids in enumerate(threads)]
    }
    body = {"entry": [{"changes": [{"field": "history", "value": {"history": [chunk]}}]}]}
    items = split(json.dumps(body).encode())
    found = [(t["id"], m["id"]) for item in items for t in item.data["threads"] for m in t["messages"]]
    assert found == [(str(n), m) for n, ids in enumerate(threads) for m in ids]
    assert all(len(item.addresses) == 1 and split(item.as_body()) == [item] for item in items)


def test_her_contact_card_does_not_stay_beside_anothers_message(shop, export):
    ana, luis = write(shop, "Hola", ANA), write(shop, "Hola", LUIS)
    cards = [{"wa_id": ANA[1:], "profile": {"name": "Zambrano"}}]
    shop.post(shop.change(contacts=cards, messages=[incoming(), incoming(phone=LUIS)]), apply=False)
    assert "Zambrano" in export(ana)
    assert "Zambrano" not in export(luis)
    erase(ana)
    assert tables_that_mention("Zambrano", ANA[4:]) == set()


def test_repeating_a_batch_after_erasure_gives_back_only_the_others(shop):
    api = Api(shop.key)
    items = [{"to": to, "template": "seguimiento", "parameters": ["x"]} for to in (ANA, LUIS, "0" + ANA[5:])]
    first = api.post("/notifications/batch", key="batch", notifications=items)["results"]
    erase(Conversation.objects.get(id=first[0]["conversation_id"]))
    hers, his, mistyped = api.post("/notifications/batch", key="batch", notifications=items)["results"]
    assert hers == {"notification_id": first[0]["notification_id"], "status": "pending", "duplicate": True}
    assert his == {**first[1], "duplicate": True}
    assert mistyped["error"]["code"] == first[2]["error"]["code"]
    assert tables_that_mention(ANA[5:]) == set()


def test_the_answer_to_resending_an_old_message_is_erased(world, shop, time_machine):
    api = Api(shop.key)
    world.meta.add_fault("failed_receipt")
    sent = api.post("/notifications", to=ANA, template="seguimiento", parameters=["x"])
    world.work()
    time_machine.move_to(time.time() + 20 * 86400)
    api.post(f"/notifications/{sent['notification_id']}/resend", key="again")
    erase(Conversation.objects.get())
    assert tables_that_mention(ANA[4:]) == set()


def test_a_customers_history_shows_their_exports_even_after_a_merge(client, shop, export):
    write(shop, "Hola", ANA)
    export(write(shop, "Sin teléfono", None, ANA_ID))
    export(write(shop, "Soy Luis", LUIS))
    ana = write(shop, "Soy la misma", ANA, ANA_ID)
    export(ana)
    client.force_login(shop.add_staff("admin").user)

    def entries(path):
        return [entry.action for entry in client.get(path, follow=True).context["cl"].result_list]

    assert entries(f"/admin/conversations/customer/{ana.customer_id}/history/") == ["exported"] * 2
    assert entries("/admin/conversations/auditentry/?about=customer") == ["exported"] * 3
    assert entries("/admin/conversations/auditentry/?about=customer:12") == []

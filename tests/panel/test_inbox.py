from datetime import timedelta

import pytest
import time_machine
from django.db import connection
from django.test.utils import CaptureQueriesContext

from conversations import clock
from conversations.models import Conversation, Label
from conversations.panel import actions, bulk, inbox
from conversations.services.contacts import consent
from conversations.services.inbox import filters, updates
from tests.panel.support import hidden_fields, media, phone, words_of
from tests.support.world import incoming


def crowd(shop, numbers):
    shop.post(shop.change(messages=[incoming(phone=phone(n)) for n in numbers]))


def test_a_conversation_moves_through_the_views(shop, desk, colleague):
    conversation = shop.write()
    assert desk.counts() == {"needs": 1, "unassigned": 1, "all": 1}
    shop.reply(conversation)
    shop.write("¿Y el precio?")
    assert desk.counts() == {"ai": 1, "all": 1}
    with time_machine.travel(clock.now() + timedelta(minutes=6)):
        assert desk.counts() == {"needs": 1, "ai": 1, "all": 1}
    shop.reply(conversation, handoff=True)
    assert desk.counts() == {"needs": 1, "unassigned": 1, "all": 1}
    desk.send(conversation, text="Son $ 10")
    assert (desk.counts(), colleague.counts()) == ({"mine": 1, "all": 1}, {"all": 1})
    desk.do(conversation, "resolve")
    assert desk.counts() == {"resolved": 1, "all": 1}


def test_a_row_is_drawn_anew_for_each_change_language_and_time_zone(shop, desk):
    def row():
        return words_of(desk.client.get("/inbox/list/", {"view": "all"}).text.partition('id="rows"')[2])

    desk.user.language, desk.user.time_zone = "en", "UTC"
    desk.user.save()
    with time_machine.travel(clock.now().replace(hour=12, minute=0), tick=False):
        conversation = shop.write("Hola")
        assert "12:00 Draft · Hola 1 unread" in row()
        desk.user.language = "es"
        desk.user.save()
        assert "12:00 Borrador · Hola 1" in row()
        desk.user.time_zone = "America/Guayaquil"
        desk.user.save()
        assert "07:00" in row()
        desk.do(conversation, "label", name="VIP")
        assert "VIP" in row()
    with time_machine.travel(clock.now().replace(hour=13) + timedelta(days=1)):
        assert "Ayer" in row() and "Ventana cerrada" in row()


def test_the_longest_wait_comes_first_and_closing_means_two_hours(shop, desk):
    new, closing, closed = (shop.write(phone=phone(hours), hours_ago=hours) for hours in (21, 23, 25))
    assert desk.listed() == [closed, closing, new]
    assert desk.listed(view="closing") == [closing]
    assert desk.listed(view="all") == [new, closing, closed]


@pytest.mark.parametrize("fault", [{"kind": "failed_receipt", "code": 131026}, {"kind": "server_error"}])
def test_a_failed_or_unknown_send_is_listed_until_it_is_resolved(world, shop, desk, fault):
    conversation = shop.write()
    world.meta.add_fault(**fault)
    desk.send(conversation, text="Hola")
    world.work()
    assert desk.listed(view="failed") == [conversation]
    desk.do(conversation, "resolve")
    assert desk.listed(view="failed") == []


def test_filters_narrow_the_list_and_its_counts(world, shop, desk):
    second_number = world.add_shop(tenant=shop.tenant)
    here, there = shop.write(), second_number.write()
    desk.do(here, "label", name="Urgente")
    desk.do(here, "label", name="URGENTE")
    label = Label.objects.get()
    assert desk.listed(number=second_number.account.id) == [there]
    assert desk.counts(label=label.id) == {"needs": 1, "unassigned": 1, "all": 1}
    desk.do(here, "unlabel", label=label.id)
    assert desk.listed(label=label.id) == []


@pytest.mark.parametrize(
    "typed", ["099 000", "+593 99-000", "MUNOZ", "begoña", "camion", "4821", "50%", "secreto"]
)
def test_search_finds_by_phone_name_text_and_note_in_any_view(shop, other_shop, desk, typed):
    conversation = shop.write("El camión del pedido 4821, al 50%", name="Begoña Muñoz")
    other_shop.write("El camión del pedido 4821, al 50%", name="Begoña Muñoz")
    shop.write("500 gramos", phone="+593987654321", name="Carlos")
    desk.do(conversation, "note", note="Un secreto")
    desk.do(conversation, "resolve")
    assert desk.listed(q=typed) == [conversation]


def test_every_conversation_can_be_reached_and_counts_stop_at_their_cap(shop, desk, monkeypatch):
    monkeypatch.setattr(filters, "COUNT_CAP", 3)
    monkeypatch.setattr(inbox, "MAX_ROWS", 4)
    crowd(shop, range(7))
    assert "All 3+" in words_of(desk.client.get("/inbox/list/").text)
    assert 'data-skip="4"' in desk.client.get("/inbox/list/", {"rows": 4}).text
    assert len({*desk.listed(rows=4), *desk.listed(rows=4, skip=4)}) == 7


@pytest.mark.parametrize(
    ("typed", "written"),
    [
        ("pedido urgente", "Es un pedido *urgente*"),
        ("urgente pedido", "El pedido de ayer era muy urgente"),
        ("*urgente*", "urgente"),
        ("o'brien", "Soy O’Brien"),
        ("O’Brien", "Soy O'Brien"),
    ],
)
def test_search_finds_words_wherever_they_lie_and_however_they_are_marked(shop, desk, typed, written):
    by_text, by_name = shop.write(written), shop.write(phone=phone(1), name=written)
    shop.write("Un pedido normal", phone=phone(2))
    assert set(desk.listed(q=typed)) == {by_text, by_name}


def test_search_reaches_every_match(shop, desk):
    old = shop.write("Mi factura", hours_ago=50)
    shop.post(shop.change(messages=[incoming("Otra factura", phone=phone(n // 2)) for n in range(420)]))
    found = desk.listed(q="factura", rows=200) + desk.listed(q="factura", rows=200, skip=200)
    assert (len(set(found)), found[-1]) == (211, old)


def test_a_deleted_label_stops_filtering(shop, desk):
    conversation = shop.write()
    assert desk.listed(label=clock.new_id()) == [conversation]


def drawn(desk, **selection):
    """What the page posts when every row on the screen is ticked."""
    context = desk.client.get("/inbox/list/", selection).context
    chosen = [f"{row.id}:{row.seen}" for row in context["rows"]]
    return {"chosen": chosen, "drawn_at": context["drawn_at"], **selection}


def test_bulk_actions_reach_what_their_confirmation_counted_and_nothing_newer(shop, desk):
    crowd(shop, range(5))
    fields = drawn(desk, rows=2) | {"everything": "true", "action": "resolve"}
    beyond_the_screen = shop.write("Antes de confirmar", phone=phone(4))
    confirmation = desk.client.post("/inbox/bulk/", fields).json()["dialog"]
    assert "Resolve 4 conversations?" in confirmation
    wrote_again, newcomer = shop.write("espere", phone=phone(0)), shop.write(phone=phone(9))

    answer = desk.client.post("/inbox/bulk/resolve/", hidden_fields(confirmation)).json()
    assert answer["toast"] == "3 conversations resolved. 1 had changed, and was left as it is."
    assert desk.client.post("/inbox/bulk/resolve/", hidden_fields(confirmation)).json() == answer
    assert set(desk.listed()) == {beyond_the_screen, wrote_again, newcomer}
    desk.client.post(answer["undo"]["url"], {"chosen": [value for _, value in answer["undo"]["fields"]]})
    assert len(desk.listed()) == 6


def test_bulk_actions_keep_to_the_company_its_people_and_the_limit(
    shop, other_shop, desk, colleague, monkeypatch
):
    crowd(shop, range(3))
    foreign = other_shop.write()
    chosen = [*drawn(desk)["chosen"][:2], f"{foreign.id}:{foreign.last_position}"]
    desk.client.post("/inbox/bulk/assign/", {"chosen": chosen, "to": colleague.user.pk})
    assert Conversation.objects.filter(assignee=colleague.user).count() == 2
    desk.client.post("/inbox/bulk/resolve/", {"chosen": chosen[2:]})
    assert not Conversation.objects.exclude(resolved_at=None).exists()

    outsider = other_shop.add_staff().user
    assert desk.client.post("/inbox/bulk/assign/", {"chosen": chosen, "to": outsider.pk}).status_code == 404
    monkeypatch.setattr(bulk, "MAX_AT_ONCE", 2)
    assert (
        "2 conversations at most"
        in desk.client.post("/inbox/bulk/", drawn(desk, rows=1) | {"everything": "1"}).text
    )


@pytest.mark.parametrize("action", ["take-over", "hand-back", "resolve", "reopen", "assign", "opt-in"])
def test_an_action_from_before_a_colleagues_change_is_refused_but_not_from_before_ones_own(
    shop, desk, colleague, action
):
    conversation = shop.write()
    seen = conversation.last_position
    colleague.send(conversation, text="Yo lo veo")
    refusal = desk.post(conversation, action, seen=seen)
    assert (refusal.status_code, "has just changed" in refusal.text) == (409, True)
    colleague.do(conversation, action, seen=seen)
    assert desk.client.post(f"/c/{conversation.id}/{action}/").status_code == 400


@pytest.mark.parametrize(("action", "opted_out"), [("opt-out", True), ("dismiss", False)])
def test_a_doubtful_stop_word_is_settled_with_one_click(shop, desk, action, opted_out):
    shop.reply(shop.write(), "¿La fiebre es alta o baja?")
    conversation = shop.write("Baja")
    assert desk.listed() == [conversation] and "Opt them out" in desk.reads(conversation)
    desk.do(conversation, action, message=conversation.messages.get(payload__body="Baja").id)
    assert desk.listed() == [] and "Opt them out" not in desk.reads(conversation)
    assert (consent.is_opted_out(conversation.customer), bool(conversation.awaiting_since)) == (
        opted_out,
        not opted_out,
    )


def test_a_paused_number_has_a_banner(world, shop, desk):
    world.meta.add_fault("error", code=190)
    desk.send(shop.write(), text="Hola")
    world.work()
    assert "is paused. Meta no longer accepts" in words_of(desk.client.get("/inbox/list/").text)


def test_a_poll_tells_what_changed_and_alerts_only_when_no_agent_answers(world, shop, other_shop, desk):
    conversation, with_ai = shop.write("*Hola*", name="Ana"), shop.write(phone=phone(1))
    shop.reply(with_ai)
    world.work()
    first = desk.poll(0, open=conversation.id).json()
    assert first["thread"]
    assert first["alerts"][0] == {"id": str(conversation.id), "title": "Ana", "body": "Hola"}

    shop.write(phone=phone(1))
    other_shop.write()
    world.work()
    second = desk.poll(first["sequence"], open=conversation.id).json()
    assert (second["thread"], second["alerts"]) == (False, [])
    assert desk.poll(second["sequence"]).status_code == 204
    assert desk.client.get(f"/live/{other_shop.tenant.slug}/").status_code == 403


def test_an_idle_poll_is_one_query_beyond_the_session_the_user_and_the_role(
    world, shop, desk, django_assert_num_queries
):
    shop.write()
    world.work()
    sequence = updates.latest_sequence(shop.tenant.id)
    with django_assert_num_queries(4):
        assert desk.poll(sequence).status_code == 204


def test_the_page_takes_as_many_queries_when_full_as_when_nearly_empty(world, shop, desk):
    def add_a_bit_of_everything():
        conversation = shop.write(message=media(shop, "image"))
        shop.write(
            message={
                "type": "text",
                "text": {"body": "Esa"},
                "context": {"id": conversation.messages.first().wamid},
            }
        )
        desk.do(conversation, "hand-back")
        shop.reply(conversation)
        desk.do(conversation, "label", name=str(clock.tick()))
        desk.send(conversation, text="Hola")
        shop.write()
        return conversation

    def queries(conversation):
        with CaptureQueriesContext(connection) as captured:
            assert desk.client.get(f"/c/{conversation.id}/").status_code == 200
        return len(captured)

    few = queries(add_a_bit_of_everything())
    crowd(shop, range(50))
    for _ in range(4):
        conversation = add_a_bit_of_everything()
    assert queries(conversation) == few <= 31


@pytest.mark.parametrize(
    "query", ["view=x", "label=1", "assignee=1e99", "rows=0", "skip=-1", "q=" + "a" * 201]
)
def test_a_bad_filter_is_refused_by_name(desk, query):
    answer = desk.client.get(f"/inbox/list/?{query}")
    assert (answer.status_code, answer.text.split()[0]) == (
        400,
        query.partition("=")[0].replace("q", "“Search”"),
    )


def test_another_tenants_conversation_does_not_exist(world, other_shop, desk):
    foreign = other_shop.write(message=media(other_shop, "image"))
    sent = other_shop.reply(foreign)
    fields = {"text": "Hola", "note": "Hola", "name": "x", "label": foreign.id, "message": sent.pk}
    posts = [*actions.ON_CONVERSATION, "resolve", "reopen", "retry", "send", "resend-after-template"]
    posts += ["choose-template", "choose-place"]
    answers = [desk.post(foreign, action, **fields) for action in posts]
    pages = ("", "pane/", "update/", f"media/{foreign.messages.earliest('position').id}/")
    answers += [desk.client.get(f"/c/{foreign.id}/{page}") for page in pages]
    answers += [desk.client.post("/inbox/new/", {"whatsapp_account_id": other_shop.account.id})]
    assert {answer.status_code for answer in answers} == {404}
    assert desk.listed(view="all", number=other_shop.account.id) == []

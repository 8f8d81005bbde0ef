"""Two tabs, two admins, reloads and double clicks."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection
from hypothesis import given, settings
from hypothesis import strategies as st

from conversations.models import ApiKey, EventEndpoint, Label, Membership, SavedReply, Tenant
from tests.support.admin import AdminClient, Tab, admin_url, errors, trail


@pytest.fixture
def reply(shop):
    return SavedReply.objects.create(tenant=shop.tenant, shortcut="hola", text="Hola,\n¿qué tal?")


def test_a_stale_form_is_refused_with_the_present_values_and_keeps_what_was_typed(admin, reply):
    tab = admin.open(reply)
    admin.open(reply).send(text="Buenos días")

    refused = tab.send(shortcut="saludo")
    assert refused.is_refused_as_stale
    assert "<strong>Text:</strong> Buenos días" in refused.answer.text
    assert "<h1>/hola</h1>" in refused.answer.text
    assert SavedReply.objects.values_list("shortcut", "text").get() == ("hola", "Buenos días")

    refused.send()
    assert SavedReply.objects.values_list("shortcut", "text").get() == ("saludo", "Buenos días")


SETTINGS = {
    "name": ["Tienda", "Otra"],
    "time_zone": ["America/Lima", "UTC"],
    "human_hold_minutes": ["5", "90"],
    "stop_words": ["", "FIN"],
    "send_read_receipts": [[], ["on"]],
}
edits = st.fixed_dictionaries({}, optional={name: st.sampled_from(both) for name, both in SETTINGS.items()})


@pytest.mark.once
@settings(max_examples=20)
@given(first=edits, second=edits)
def test_the_second_tab_never_undoes_what_it_did_not_touch(admin, shop, first, second):
    def values(tab):
        return {name: "".join(tab.values.get(name, [])) for name in SETTINGS}

    tab = admin.open(shop.tenant)
    shown = values(tab)
    admin.open(shop.tenant).send(**first)
    saved = values(admin.open(shop.tenant))
    answer = tab.send(**second)
    assert answer.is_refused_as_stale == (saved != shown)
    if answer.is_refused_as_stale:
        assert values(admin.open(shop.tenant)) == saved
        answer.send()
    touched = {name: "".join(value) for name, value in second.items() if "".join(value) != shown[name]}
    assert values(admin.open(shop.tenant)) == saved | touched


def test_a_mistake_does_not_make_a_stale_form_fresh_in_silence(admin, reply):
    mistaken = admin.open(reply).send(shortcut="no vale")
    assert list(errors(mistaken.answer)) == ["shortcut"]
    admin.open(reply).send(text="Buenos días")
    assert mistaken.send(shortcut="vale").is_refused_as_stale


def test_what_was_typed_for_a_deleted_row_is_given_back(admin, reply):
    tab = admin.open(reply)
    admin.open(reply, "delete").send()
    answer = tab.send(text="Un texto <largo>").answer
    assert answer.status_code == 404
    assert "<pre>Un texto &lt;largo&gt;</pre>" in answer.text


def test_a_confirmation_is_refused_once_its_row_has_changed(admin, shop, reply):
    member = Membership.objects.get(user=shop.add_staff().user)
    for row, page, change in (
        (reply, "delete", {"text": "Recién escrito"}),
        (member, "delete", {"role": "admin"}),
        (shop.api_key, "rotate", {"scopes": ["manage"]}),
    ):
        tab = admin.open(row, page)
        admin.open(row).send(**change)
        refused = tab.send()
        assert refused.is_refused_as_stale
        assert trail(row) == ["changed"]
        refused.send()
        assert len(trail(row)) == 2


@pytest.mark.parametrize(("model", "action"), [(Label, "delete_selected"), (ApiKey, "revoke_selected")])
def test_a_bulk_action_states_its_count_and_takes_no_row_added_since(admin, shop, model, action):
    def add(name):
        admin.open(model).send(name=name)
        return model.objects.get(name=name)

    ApiKey.objects.all().delete()
    first, url = add("uno"), admin_url(model)
    everything = {"action": action, "select_across": "1", "_selected_action": first.id, "index": "0"}
    tab = Tab(admin, url, admin.post(url, everything))
    assert "Selected: 1" in tab.answer.text
    second = add("dos")
    refused = tab.send()
    assert refused.is_refused_as_stale
    assert "Selected: 2" in refused.answer.text
    assert trail(first) == trail(second) == ["added"]
    refused.send()
    assert len(trail(first)) == len(trail(second)) == 2


def test_a_reload_makes_no_second_key_or_endpoint(admin, shop):
    for tab, typed, model in (
        (admin.open(ApiKey), {"name": "Voz"}, ApiKey),
        (admin.open(shop.api_key, "rotate"), {}, ApiKey),
        (admin.open(EventEndpoint), {"url": "https://example.com/events"}, EventEndpoint),
    ):
        before = model.objects.count()
        assert "Copy it now" in tab.send(**typed).answer.text
        again = tab.send(**typed).answer
        assert again["Location"] == admin_url(model, "change", model.objects.latest("id"))
        assert "cannot be shown again" in admin.get(again["Location"]).text
        assert model.objects.count() == before + 1


def test_going_back_and_typing_something_else_is_a_new_submission(admin):
    tab = admin.open(Label)
    tab.send(name="uno"), tab.send(name="dos")
    assert Label.objects.count() == 2


def at_once(user, *submissions):
    clients, barrier = [AdminClient(user) for _ in submissions], Barrier(len(submissions))

    def send(client, submission):
        tab, typed = submission
        barrier.wait()
        try:
            return client.post(tab.url, {**tab.values, **typed}).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(len(submissions)) as threads:
        return sorted(threads.map(send, clients, submissions))


@pytest.mark.once
@pytest.mark.django_db(transaction=True)
def test_of_simultaneous_submissions_one_takes_effect(admin, shop):
    same = admin.open(EventEndpoint), {"url": "https://example.com/events"}
    assert at_once(admin.user, *[same] * 4) == [200, 302, 302, 302]
    assert EventEndpoint.objects.count() == 1

    rivals = [(admin.open(shop.tenant), {"name": name}) for name in "abcd"]
    assert at_once(admin.user, *rivals) == [200, 200, 200, 302]
    assert trail(Tenant.objects.get()) == ["changed"]

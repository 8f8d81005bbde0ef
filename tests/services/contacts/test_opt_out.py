import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from conversations.models import Event, Notification
from conversations.services.common.refusals import Refusal
from conversations.services.contacts import consent
from conversations.services.contacts.consent_words import keyword_in
from conversations.services.sending.notifications import NewNotification, notify
from tests.support.api import Api
from tests.support.world import ANA, incoming


def with_offer(shop):
    body = [{"type": "BODY", "text": "Oferta del día"}]
    shop.set_templates({"name": "oferta", "language": "es", "category": "MARKETING", "components": body})
    return lambda: notify(shop.agent, NewNotification(to=ANA, template="oferta", account_id=shop.account.id))


def tap(kind, label, id_=None):
    if kind == "template":
        return {"type": "button", "button": {"text": label, "payload": label}}
    return {"type": "interactive", "interactive": {"type": kind, kind: {"id": id_ or label, "title": label}}}


def outcome(conversation):
    return consent.is_opted_out(conversation.customer), bool(conversation.awaiting_since)


OPTED_OUT, WAITS = (True, False), (False, True)
STOPS = ["BAJA", " baja. ", "¡Stop!", "*Sair*", "Baja por favor", "Dar de baja", "STOP STOP", "quero sair 🙏"]
STOPS += ["Hola, quiero darme de baja. Gracias", "Please stop, thanks", "por favor denme de baja"]
STOPS += ["Favor de dar de baja", "de baja por favor", "No gracias, baja"]
ORDINARY = [
    "Quiero dar de baja mi plan",
    "No baja",
    "Baja no, gracias",
    "ya baja",
    "Planta baja",
    "Estoy de baja",
    "bajar",
    "la",
]


@pytest.mark.parametrize("text", STOPS + ORDINARY)
def test_a_stop_word_counts_alone_or_with_courtesy(shop, text):
    assert outcome(shop.write(text)) == (OPTED_OUT if text in STOPS else WAITS)
    assert Event.objects.filter(type="contact.opted_out").count() == (text in STOPS)


@given(
    before=st.lists(st.sampled_from(["Hola", "por favor", "Buenos días", "please"]), max_size=2),
    word=st.sampled_from(["baja", "BAJA", "Stop", "darme de baja", "sáir"]),
    after=st.lists(st.sampled_from(["gracias", "POR FAVOR", "obrigada"]), max_size=2),
    between=st.sampled_from([" ", ", ", "!! ", "\n", " 🙏 "]),
    other=st.sampled_from(["nunca", "plan", "fiebre", "17"]),
    place=st.integers(0, 5),
)
def test_courtesy_never_hides_a_stop_word_and_any_other_word_does(before, word, after, between, other, place):
    words = [*before, word, *after]
    assert keyword_in(between.join(words), "BAJA, STOP, SAIR")
    words.insert(place, other)
    assert not keyword_in(between.join(words), "BAJA, STOP, SAIR")


@pytest.mark.parametrize(
    ("ours", "expected"),
    [
        ({"text": "¿La fiebre es alta o baja?"}, WAITS),
        ({"text": "Gracias. Es de 38, alta o BAJA?"}, WAITS),
        ({"text": "Elige la urgencia", "buttons": ["Alta", "Baja"]}, WAITS),
        ({"text": "Promoción", "buttons": ["Ver", {"id": "opt_out", "title": "Baja"}]}, OPTED_OUT),
        ({"text": "¿Te interesa? Responde BAJA para salir"}, OPTED_OUT),
        ({"text": "Responde BAJA para salir, ¿te interesa?"}, OPTED_OUT),
        ({"text": "Responde BAJA para salir 😀 Te interesa?"}, OPTED_OUT),
        ({"text": "Responde BAJA para salir", "buttons": ["Baja"]}, OPTED_OUT),
        ({"text": "¿Trabaja hoy?"}, OPTED_OUT),
    ],
)
def test_a_stop_word_that_we_asked_about_is_an_answer(shop, ours, expected):
    Api(shop.key).reply(shop.write(), **ours)
    conversation = shop.write("Baja")
    assert outcome(conversation) == expected
    assert conversation.needs_person_reason == ("stop_word" if expected == WAITS else "")


def test_a_question_in_a_template_or_an_earlier_message_does_not_count(world, shop):
    body = [{"type": "BODY", "text": "¿Quieres darte de baja?"}]
    shop.set_templates({"name": "oferta", "language": "es", "category": "MARKETING", "components": body})
    shop.reply(shop.write(), "¿Es alta o baja?")
    notify(shop.agent, NewNotification(to=ANA, template="oferta"))
    assert outcome(shop.write("Baja")) == OPTED_OUT


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (tap("template", "Baja"), OPTED_OUT),
        (tap("template", "Detener promociones"), OPTED_OUT),
        (tap("template", "Parar promoções"), OPTED_OUT),
        (tap("template", "Stop promotions"), OPTED_OUT),
        (tap("template", "Confirmar"), WAITS),
        (tap("button_reply", "Baja"), WAITS),
        (tap("list_reply", "Baja"), WAITS),
        (tap("button_reply", "No, gracias", "opt_out"), OPTED_OUT),
    ],
)
def test_a_tap_counts_by_a_templates_label_or_by_our_own_id(shop, message, expected):
    conversation = shop.write(message=message)
    assert (outcome(conversation), conversation.needs_person_reason) == (expected, "")


def test_a_start_word_counts_only_from_someone_who_opted_out(shop):
    assert outcome(shop.write("Alta", phone="+593990000002")) == WAITS
    conversation = shop.write("BAJA")
    assert outcome(shop.write("Alta, por favor")) == (False, False)
    shop.write("BAJA")
    shop.reply(conversation, "¿La fiebre es alta?")
    assert outcome(shop.write("Alta")) == (True, True)


@pytest.mark.parametrize(
    ("chosen", "expected"),
    [
        ({}, ["ya no recibirás promociones. Si cambias de opinión, responde ALTA.", "responde BAJA."]),
        ({"country": "BR"}, ["Se mudar de ideia, responda START.", "responda SAIR."]),
        ({"country": "US", "start_words": ""}, ["If you change your mind, write to us."]),
        ({"opt_out_confirmation": "Adiós", "opt_in_confirmation": "Hola"}, ["Adiós", "Hola"]),
        ({"confirm_consent": False}, []),
    ],
)
def test_each_change_is_confirmed_once_and_answers_nothing(world, shop, chosen, expected):
    shop.configure(**chosen)
    for text in ("¿Y mi pedido?", "STOP", "STOP", "START"):
        conversation = shop.write(text)
    world.work()
    sent = [body["text"]["body"] for body in shop.delivered()]
    assert [text[-len(end) :] for text, end in zip(sent, expected, strict=True)] == expected
    assert conversation.messages.earliest("position").is_waiting


def test_an_opt_out_moves_with_its_customer_to_a_new_phone(shop):
    shop.post(shop.change(messages=[incoming("BAJA", user_id="EC.1", at=time.time() - 60)]))
    notice = {
        "type": "user_changed_number",
        "wa_id": "593990000002",
        "user_id": "EC.2",
        "previous_user_id": "EC.1",
    }
    shop.post(shop.change(messages=[incoming(type="system", system=notice, at=time.time() - 30)]))
    assert not consent.is_opted_out(shop.write(user_id="EC.3").customer)
    assert consent.is_opted_out(shop.write(phone="+593990000002", user_id="EC.2").customer)


def test_marketing_is_refused_also_when_queued_but_replies_go(world, shop):
    shop.configure(confirm_consent=False)
    offer = with_offer(shop)
    queued = offer()
    conversation = shop.write("BAJA")
    with pytest.raises(Refusal, match="opted out"):
        offer()
    shop.reply(conversation, "Hecho")
    world.work()
    assert Notification.objects.get(pk=queued["notification_id"]).error_code == "opted_out"
    shop.write("ALTA")
    offer()
    world.work()
    assert [body["type"] for body in shop.delivered()] == ["text", "template"]


def test_an_opt_out_holds_for_the_tenants_other_numbers_and_no_other_tenant(world, shop, other_shop):
    shop.write("BAJA")
    with pytest.raises(Refusal, match="opted out"):
        with_offer(world.add_shop(tenant=shop.tenant))()
    assert with_offer(other_shop)()["status"] == "pending"


def test_an_opt_out_from_a_withheld_phone_reaches_other_numbers_once_the_phone_is_known(world, shop):
    shop.post(shop.change(messages=[incoming("BAJA", phone=None, user_id="EC.1")]))
    shop.post(shop.change(messages=[incoming(user_id="EC.1")]))
    with pytest.raises(Refusal, match="opted out"):
        with_offer(world.add_shop(tenant=shop.tenant))()


def test_metas_signals_count_by_their_own_time(shop):
    customer = shop.write().customer

    def signal(value, seconds_ago):
        preference = {"wa_id": ANA[1:], "value": value, "timestamp": int(time.time()) - seconds_ago}
        shop.post(shop.change("user_preferences", user_preferences=[preference]))
        return consent.is_opted_out(customer)

    assert [signal("stop", 50), signal("resume", 90), signal("resume", 10)] == [True, True, False]


def test_metas_refusal_records_the_opt_out(world, shop):
    offer = with_offer(shop)
    world.meta.add_fault("failed_receipt", code=131050)
    offer()
    world.work()
    with pytest.raises(Refusal, match="opted out"):
        offer()

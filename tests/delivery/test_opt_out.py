import time

import pytest

from conversations.models import Event, Notification
from conversations.services import consent
from conversations.services.notifications import Request, notify
from conversations.services.refusals import Refusal
from tests.support.world import ANA, incoming


def with_offer(shop):
    body = [{"type": "BODY", "text": "Oferta del día"}]
    shop.set_templates({"name": "oferta", "language": "es", "category": "MARKETING", "components": body})
    return lambda: notify(shop.agent, Request(to=ANA, template="oferta", account_id=shop.account.id))


@pytest.mark.parametrize(
    ("text", "opted_out"),
    [
        ("BAJA", True),
        (" baja. ", True),
        ("¡Stop!", True),
        ("*Sair*", True),
        ("Quiero dar de baja mi plan", False),
    ],
)
def test_only_a_stop_word_alone_opts_out(shop, text, opted_out):
    assert consent.is_opted_out(shop.write(text).customer) is opted_out
    assert Event.objects.filter(type="contact.opted_out").count() == opted_out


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

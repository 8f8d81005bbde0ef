"""Each report against a few days whose figures are worked out here, beside what happened."""

from datetime import date, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest
import time_machine

from conversations.db.changes import transaction
from conversations.models import Attempt, AuditEntry, Campaign, Conversation, Event, Notification, PriceRate
from conversations.models.notifications import Kind
from conversations.services.campaigns import controls
from conversations.services.inbox import actions
from conversations.services.reports import catalogue
from conversations.services.reports.periods import Period
from conversations.services.sending import notifications, replies
from conversations.services.sending.reply_fields import NewReply
from tests.support.api import Api
from tests.support.campaigns import draft, feed, people, run
from tests.support.panel import PanelClient
from tests.support.world import incoming


def at(text):
    return time_machine.travel(datetime.fromisoformat(f"2026-03-{text}-05:00"), tick=False)


def rows(shop, name, first=None, last=None):
    today = datetime.now().astimezone().date()
    period = Period(shop.tenant, first or today - timedelta(days=1), last or today + timedelta(days=1))
    return catalogue.report(name, period).rows


@pytest.fixture
def march(shop, other_shop):
    """Times are Guayaquil's, where the evening is already tomorrow in UTC."""
    shop.tenant.time_zone = "America/Guayaquil"
    shop.tenant.save()
    staff = shop.add_staff()

    def writes(when, who, to=shop):
        with at(when):
            to.post(to.change(messages=[incoming(phone=f"+59399000000{who}")]))

    def chat(who):
        return Conversation.objects.get(tenant=shop.tenant, customer__phone=f"+59399000000{who}").id

    def answers(when, who, actor, status="read", **more):
        with at(when):
            answer = replies.reply(actor, chat(who), NewReply.parse({"text": "Claro", **more}))
        Notification.objects.filter(pk=answer["notification_id"]).update(status=status, queued=False)

    def resolves(when, who, actor):
        with at(when):
            actions.resolve(actor, chat(who))

    writes("09 23:50", 1)  # Opens before the period, and goes on into it
    writes("10 00:10", 1)
    answers("10 00:20", 1, staff)

    writes("10 09:00", 2)
    writes("10 09:01", 2)
    answers("10 09:04", 2, staff)  # People: 240 s
    answers("10 09:05", 2, staff)
    resolves("10 09:30", 2, staff)  # People: 1,800 s
    writes("10 22:00", 2)  # Opens again
    answers("10 22:00:10", 2, shop.agent)  # Agents: 10 s
    resolves("10 22:02", 2, shop.agent)  # Agents: 120 s

    writes("10 10:00", 3)
    answers("10 10:00:30", 3, shop.agent, handoff=True)  # Agents: 30 s
    answers("10 10:01", 3, staff, "failed")
    answers("10 10:10:30", 3, staff)  # After the handoff: 600 s

    writes("10 20:00", 4)  # Never answered, as a notification is no answer: closes on the 11th
    with at("10 21:00"), transaction() as changes:
        request = notifications.NewNotification("0990000004", "seguimiento", parameters=["Ana"])
        notifications.queue_many(changes, staff, [request], Kind.NOTIFICATION)

    writes("11 23:59", 5)
    answers("12 00:09", 5, staff)  # People: 600 s, though after the period
    writes("10 12:00", 6, to=other_shop)
    return date(2026, 3, 10), date(2026, 3, 11)


def test_the_service_reports(shop, march):
    first, last = march
    Event.objects.all().delete()
    assert rows(shop, "conversations", *march) == [[first, 4, 2, 1, 0], [last, 1, 0, 0, 1]]
    assert rows(shop, "messages", *march) == [[first, 6, 6, 2, 0, 0], [last, 1, 0, 0, 0, 0]]
    assert rows(shop, "times", *march) == [
        ["First response, people", 2, 420, 600, 420],
        ["First response, agents", 2, 20, 30, 20],
        ["Response after a handoff", 1, 600, 600, 600],
        ["Resolution, people", 1, 1800, 1800, 1800],
        ["Resolution, agents", 1, 120, 120, 120],
    ]


@pytest.mark.parametrize("first_day", [1, 12])
def test_a_first_response_runs_from_the_oldest_message_that_was_ignored(shop, first_day):
    def writes(when):
        with at(when):
            shop.post(shop.change(messages=[incoming()]))
        return Conversation.objects.get().id

    chat = writes("08 09:00")
    with at("08 09:30"):
        actions.resolve(shop.agent, chat)
    for when in ("10 09:00", "10 10:00", "12 12:00"):
        writes(when)
    with at("12 12:05"):
        replies.reply(shop.add_staff(), chat, NewReply.parse({"text": "Perdón"}))
    times = rows(shop, "times", date(2026, 3, first_day), date(2026, 3, 12))
    assert times[0][:3] == [
        "First response, people",
        1,
        timedelta(days=2, hours=3, minutes=5).total_seconds(),
    ]


def test_reactions_stop_words_and_undone_resolves_count_for_nothing(shop):
    shop.configure(confirm_consent=False)
    shop.write("BAJA")
    shop.post(
        shop.change(messages=[incoming(type="reaction", reaction={"message_id": "wamid.X", "emoji": "👍"})])
    )
    assert not any(any(row[1:]) for row in rows(shop, "conversations"))
    chat = shop.write().id
    actions.resolve(shop.agent, chat)
    actions.reopen(shop.agent, chat)
    assert [sum(row[n] for row in rows(shop, "conversations")) for n in (1, 2)] == [1, 0]


def test_campaigns_of_one_name_are_told_apart_and_opt_outs_are_no_failures(world, shop):
    shop.configure(confirm_consent=False)
    two, one = (controls.start(shop.agent, draft(shop, people(count), name="Citas").id) for count in (2, 1))
    shop.write("BAJA")
    run(world)
    found = Api(shop.key).get("/reports", name="campaigns")["rows"]
    assert [
        [row[key] for key in ("campaign_id", "messages", "failed", "opted_out", "read_rate")] for row in found
    ] == [
        [str(two.id), 1, 0, 1, 100.0],
        [str(one.id), 0, 0, 1, None],
    ]
    page = PanelClient(shop.tenant, shop.add_staff("supervisor").user).get("/reports/?section=delivery").text
    assert f'/campaigns/{one.id}/">Citas' in page and found[0]["start"] in page


def test_a_day_of_23_hours_is_one_day(shop):
    shop.tenant.time_zone = "America/Santiago"
    period = Period(shop.tenant, date(2026, 9, 6), date(2026, 9, 6))
    assert period.end - period.start == timedelta(hours=23)


@pytest.fixture
def sent(world, shop, other_shop):
    """A campaign of four (two read, one delivered, one failed), two notifications and a free reply."""
    world.meta.configure(repeat_receipts=1)
    world.meta.add_fault("error", to="593990000004", code=131026)
    controls.start(shop.agent, draft(shop, people(4), "promocion", name="=Enero").id)
    controls.start(other_shop.agent, draft(other_shop, people(1)).id)
    run(world)
    Notification.objects.filter(conversation__customer__phone="+593990000003").update(status="delivered")
    for actor, phone in ((shop.agent, "+573200000107"), (shop.add_staff(), "0990000009")):
        notifications.notify(actor, notifications.NewNotification(phone, "seguimiento", parameters=["Ana"]))
    shop.reply(shop.write())
    world.work()
    Attempt.objects.all().delete()  # As pruning does


def test_the_delivery_reports(shop, sent):
    assert rows(shop, "templates") == [
        ["promocion (es)", 4, 3, 2, 1, 75.0, 50.0, 0],
        ["seguimiento (es)", 2, 2, 2, 0, 100.0, 100.0, 0],
    ]
    assert [row[:8] for row in rows(shop, "campaigns")] == [["=Enero", 4, 3, 2, 1, 75.0, 50.0, 0]]
    assert [row[1:] for row in rows(shop, "failures")] == [["undeliverable", 1]]


def test_the_billing_reports_show_money_only_at_entered_rates(shop, other_shop, sent):
    def rate(category, code, price, valid_from=date(2026, 1, 1), tenant=shop.tenant):
        PriceRate.objects.create(
            tenant=tenant, category=category, calling_code=code, price=price, valid_from=valid_from
        )

    rate("utility", "", "9", tenant=other_shop.tenant)
    assert rows(shop, "billing-categories") == [["marketing", 3, 3], ["utility", 2, 2]]
    rate("marketing", "", "0.5")
    rate("marketing", "593", "0.06", date(2025, 1, 1))
    rate("marketing", "593", "0.074")
    rate("marketing", "593", "7", date(2999, 1, 1))
    rate("utility", "57", "0.0008")
    assert rows(shop, "billing-categories") == [
        ["marketing", 3, Decimal("0.222"), 0],
        ["utility", 2, Decimal("0.0008"), 1],
    ]
    assert rows(shop, "billing-keys") == [
        [str(shop.api_key), 4, Decimal("0.2228"), 0],
        ["Staff, with no key", 1, None, 1],
    ]

    api, campaign = Api(shop.key), Campaign.objects.get(tenant=shop.tenant)
    start = f"{campaign.starts_at.astimezone(ZoneInfo(shop.tenant.time_zone)):%Y-%m-%d %H:%M}"
    assert api.get("/reports", name="billing-campaigns")["rows"] == [
        {
            "name": "=Enero",
            "billable": 3,
            "cost_usd": "0.222",
            "unpriced": 0,
            "start": start,
            "campaign_id": str(campaign.id),
        }
    ]
    total = api.get("/reports", name="billing-categories")["total"]
    assert total == {"name": "Total", "billable": 5, "cost_usd": "0.2228", "unpriced": 1}
    page = PanelClient(shop.tenant, shop.add_staff("supervisor").user).get("/reports/?section=billing").text
    assert "no rate fits, in: utility." in page and "0.2228" in page.partition("<tfoot>")[2]
    file = api.client.get("/api/v1/reports?name=billing-campaigns&format=csv").getvalue()
    assert file.decode().splitlines() == [
        "\ufeffCampaign;Billable messages;Cost in USD;With no rate;Start;campaign_id",
        f"""'=Enero;3;"0,222";0;{start};{campaign.id}""",
    ]
    assert AuditEntry.objects.filter(action="exported", tenant=shop.tenant).count() == 1


def test_a_message_is_billed_when_delivered_and_at_the_rate_of_its_day(world, shop):
    world.meta.configure(receipts=["sent"])
    controls.start(shop.agent, draft(shop, people(2)).id)
    feed()
    world.work()
    assert rows(shop, "billing-categories") == []
    receipts = [
        {"id": a.wamid, "status": status, "timestamp": "1", "biz_opaque_callback_data": str(a.id)}
        for a in Attempt.objects.all()
        for status in ("read", "delivered", "read")
    ]
    shop.post(shop.change(statuses=receipts))
    for notification, day in zip(Notification.objects.all(), ("03-31", "04-01"), strict=True):
        notification.message.occurred_at = datetime.fromisoformat(f"2026-{day}T12:00Z")
        notification.message.save()
    for month, price in ((1, 1), (4, 10)):
        PriceRate.objects.create(
            tenant=shop.tenant, category="utility", price=price, valid_from=date(2026, month, 1)
        )
    assert rows(shop, "billing-categories", date(2026, 3, 1), date(2026, 4, 30)) == [["utility", 2, 11, 0]]


def test_an_admin_enters_a_rate(shop, client):
    client.force_login(shop.add_staff("admin").user)
    rate = {
        "tenant": shop.tenant.id,
        "category": "utility",
        "price": "0.0113",
        "currency": "USD",
        "valid_from": "2027-01-01",
    }
    path = "/admin/conversations/pricerate/add/"
    assert "Digits only" in client.post(path, {**rate, "calling_code": "+593"}).text
    assert client.post(path, rate).status_code == 302
    assert "already exists" in client.post(path, rate).text
    assert PriceRate.objects.get().price == Decimal("0.0113")


def test_a_bad_range_or_name_is_refused(shop):
    api = Api(shop.key)
    for query in ({"from": "ayer"}, {"from": "2026-02-02", "to": "2026-02-01"}, {"from": "2020-01-01"}):
        assert api.get("/reports", 400, name="messages", **query)["field"] == "from"
    assert "billing-keys" in api.get("/reports", 400, name="other")["message"]
    for name in catalogue.MAKERS:
        assert api.get("/reports", name=name)["name"] == name

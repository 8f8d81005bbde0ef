import re
from datetime import datetime, timedelta

import pytest

from conversations import clock
from conversations.models import Campaign
from conversations.panel.campaign_actions import ACTIONS
from conversations.services.campaigns import controls
from tests.support.campaigns import (
    draft,
    people,
    progress,
    reached,
    run,
    set_number,
    set_wording,
    started,
    upload,
)
from tests.support.panel import PanelClient

STALE = "has changed since it was shown"


def signed_in(shop, role="supervisor"):
    return PanelClient(shop.tenant, shop.add_staff(role).user)


class Tab:
    """A campaign's page. Its requests name the version that it last showed."""

    def __init__(self, shop, campaign, page=""):
        self.client, self.path = signed_in(shop), f"/campaigns/{campaign.id}/"
        self.load(page)

    def load(self, page=""):
        return self._show(self.client.get(self.path + page))

    def press(self, action, **fields):
        return self._show(
            self.client.post(f"{self.path}{action}/", {"version": self.version, **fields}, follow=True)
        )

    def _show(self, response):
        self.html, self.version = response.text, response.context["version"]
        self.text = " ".join(re.sub("<[^>]*>", " ", self.html).split())
        return self.text


def test_the_panel_asks_for_columns_that_it_cannot_tell(shop):
    fields = {"file": upload("a,b\n<b>Ana</b>,0990000001"), "template": shop.template("pedido_enviado").id}
    signed_in(shop).post("/campaigns/new/", fields)
    tab = Tab(shop, Campaign.objects.get())
    assert "Choose the column" in tab.text
    assert "no one to send to" in tab.press("start")
    assert "no single column c" in tab.press("mapping", phone=1, column=[0, "joined"], fixed=["", "A-{c}"])
    assert 'value="A-{c}"' in tab.html
    tab.press("mapping", phone=1, column=[0, "joined"], fixed=["", "A-{b}"])
    assert "Hola &lt;b&gt;Ana&lt;/b&gt;, tu pedido A-0990000001 ya" in tab.text


@pytest.mark.parametrize("change", ["columns", "wording", "sent meanwhile"])
def test_a_draft_starts_only_as_it_was_shown(world, shop, change):
    file = "nombre,celular,apodo\nAna,0990000001,Anita"
    tab = Tab(shop, campaign := draft(shop, file))
    if change == "columns":
        Tab(shop, campaign).press("mapping", phone=1, column=[2], fixed=[""])
    elif change == "wording":
        set_wording(shop, "Adiós {{1}}.")
    else:
        controls.start(shop.agent, draft(shop, file).id)
    fresh = {"columns": "Hola Anita", "wording": "Adiós Ana", "sent meanwhile": "1 recipient got this same"}
    assert STALE in tab.press("start", when="now") and fresh[change] in tab.text
    assert Campaign.objects.get(id=campaign.id).status == "draft"
    tab.press("start", when="now")
    assert Campaign.objects.get(id=campaign.id).status == "running"


def test_every_request_from_a_page_with_an_old_schedule_is_refused(shop):
    later = clock.now() + timedelta(hours=1)
    tab = Tab(shop, campaign := controls.start(shop.agent, draft(shop, people(1)).id, later))
    old = tab.version
    controls.reschedule(shop.agent, campaign.id, later + timedelta(days=1))
    before = Campaign.objects.values().get()
    for action in ACTIONS:
        assert STALE in tab.press(action, version=old, to="0990000077", status="failed"), action
    assert STALE in tab.press("cancel", version="")
    assert STALE in tab.client.get(f"{tab.path}rejected.csv?version={old}", follow=True).text
    assert Campaign.objects.values().get() == before
    for version, refreshes in ((old, True), (tab.version, False)):
        poll = tab.client.get(tab.path, {"version": version}, headers={"HX-Request": "true"})
        assert poll.has_header("HX-Refresh") == refreshes


def test_the_page_says_what_became_of_a_test(world, shop):
    tab = Tab(shop, draft(shop, people(1)))
    world.meta.add_fault("error", code=131030)
    assert "waits for Meta" in tab.press("test", to="0990000077")
    world.work()
    assert "was not delivered. This is a test number" in tab.load()
    tab.press("test", to="0990000077")
    world.work()
    assert "reached +593990000077" in tab.client.get(tab.path + "test-result/").text
    set_number(shop, paused_at=clock.now())
    assert "waits, as the number is paused" in tab.press("test", to="0990000077")


def test_the_panel_schedules_in_the_users_time_zone(shop):
    shop.configure(time_zone="America/Guayaquil")
    tab = Tab(shop, draft(shop, people(1)))
    for wrong in ("", "mañana", "2020-01-01T09:00", "9999-12-31T23:59"):
        assert "still to come" in tab.press("start", when="later", send_at=wrong)
    assert "Not after 4 Jan 2099, 09:00" in tab.press("start", when="later", send_at="2099-01-01T09:00")
    assert Campaign.objects.get().starts_at == datetime.fromisoformat("2099-01-01T14:00Z")
    tab.press("schedule", send_at="2099-02-01T10:00", not_after="2099-02-01T18:00")
    assert "Starts on 1 Feb 2099, 10:00" in tab.text and "Not after 1 Feb 2099, 18:00" in tab.text
    tab.press("start", when="now")
    assert Campaign.objects.get().status == "running"


def test_a_finished_campaign_shows_what_was_sent_and_to_how_many(world, shop):
    shop.configure(confirm_consent=False)
    campaign = started(shop, 3)
    shop.write("BAJA", phone="+593990000002")
    run(world)
    set_wording(shop, "Adiós {{1}}.")
    text = Tab(shop, campaign).text
    assert "2 Sent 2 Delivered 2 Read 0 Failed 1 Opted out" in text
    assert "Hola Cliente 1, tenemos" in text and "Adiós" not in text and "Cliente 2" not in text


def test_failed_rows_are_listed_and_resent_as_the_page_counted_them(world, shop):
    world.meta.add_fault("error", code=131026, count=3)
    campaign = started(shop, 3)
    run(world)
    tab = Tab(shop, campaign, "rows/?status=failed")
    assert "+593990000002 The customer is not on WhatsApp" in tab.text
    tab.press("resend", status="failed", count=3, row=3)
    assert STALE in tab.press("resend", status="failed", count=3)
    assert progress(campaign) == {"waiting": 1, "failed": 2}
    tab.press("resend", status="failed", count=2)
    run(world)
    assert reached(shop) == {"01": 1, "02": 1, "03": 1}


@pytest.mark.parametrize(("role", "status"), [("staff", 403), ("supervisor", 404)])
def test_the_panel_shuts_out_staff_and_other_tenants(shop, other_shop, role, status):
    path = f"/campaigns/{draft(shop, people(1)).id}/"
    client = signed_in(shop if role == "staff" else other_shop, role)
    for tail in ("", "rows/?status=failed", "test-result/", "rejected.csv", "results.csv"):
        assert client.get(path + tail).status_code == status
    for action in ACTIONS:
        assert client.post(f"{path}{action}/").status_code == status
    for page in ("/campaigns/", "/campaigns/new/", "/reports/", "/reports/times.csv"):
        assert client.get(page).status_code == (403 if role == "staff" else 200)

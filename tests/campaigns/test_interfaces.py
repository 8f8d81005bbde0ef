import csv
import io
from datetime import datetime

import pytest

from conversations import clock
from conversations.models import AuditEntry, Campaign, WhatsAppAccount
from tests.campaigns.support import draft, people, recipients, run, upload
from tests.support.api import Api, checked
from tests.support.panel import PanelClient

FILE = "nombre;teléfono\n=Begoña;0990000108\nLuis;5,9399E+11\n".encode("cp1252")


def signed_in(shop, role="supervisor"):
    return PanelClient(shop.tenant, shop.add_staff(role).user)


def table(response):
    return list(csv.reader(io.StringIO(response.getvalue().decode("utf-8-sig")), delimiter=";"))


def test_a_campaign_through_the_api(world, shop):
    api = Api(shop.key)
    fields = {"file": upload(FILE), "template": "seguimiento", "language": "es"}
    made = checked(api.client.post("/api/v1/campaigns", fields), 201)
    assert (made["status"], made["recipient_count"], made["name"]) == ("draft", 1, "clientes")
    assert made["preview"] == [{"row": 2, "to": "+593990000108", "parameters": ["=Begoña"]}]
    assert made["mapping"] == {"phone": "teléfono", "parameters": {"1": "nombre"}}
    assert [(row["row"], row["code"]) for row in made["rejected"]] == [(3, "invalid")]

    path = f"/campaigns/{made['id']}"
    assert api.post(path + "/pause", 409)["code"] == "not_running"
    assert api.post(path + "/test", to="0990000077")["to"] == "+593990000077"
    assert api.post(path + "/start")["status"] == "running"
    run(world)
    assert api.get(path)["progress"]["read"] == 1
    assert api.post(path + "/cancel", 409)["code"] == "campaign_completed"

    results = table(api.client.get(f"/api/v1{path}/results"))
    assert [row[:5] for row in results[1:]] == [
        ["'=Begoña", "'0990000108", "2", "'+593990000108", "Read"],
        ["Luis", "'5,9399E+11", "3", "", "Rejected"],
    ]
    mended = (
        api.client.get(f"/api/v1{path}/rejected")
        .getvalue()
        .replace(b'Luis;"\'5,9399E+11"', b"Luis;0990000109")
    )
    assert recipients(draft(shop, mended)) == [("+593990000109", "Luis")]
    assert AuditEntry.objects.filter(action="exported").count() == 2


def test_the_api_pages_through_its_own_campaigns(shop, other_shop):
    ids = [str(draft(shop, people(1)).id) for _ in range(3)]
    draft(other_shop, people(1))
    first = Api(shop.key).get("/campaigns", limit=2)
    second = Api(shop.key).get("/campaigns", limit=2, cursor=first["next_cursor"])
    assert [found["id"] for found in first["campaigns"] + second["campaigns"]] == ids[::-1]
    assert second["next_cursor"] is None


def test_the_api_names_the_field_at_fault(shop):
    cases = [
        ({"template": ""}, 400, "template"),
        ({"template": "otra"}, 404, "template"),
        ({"locale": "xx_nowhere"}, 400, "locale"),
        *(
            ({"mapping": text}, 400, "mapping")
            for text in ("{", "[1]", '{"phone": 9}', '{"parameters": [1, 1]}', '{"1": {}}')
        ),
    ]
    for more, status, field in cases:
        fields = {"file": upload(FILE), "template": "seguimiento", **more}
        assert checked(Api(shop.key).client.post("/api/v1/campaigns", fields), status)["field"] == field


def test_the_panel_asks_for_columns_that_it_cannot_tell(shop):
    client = signed_in(shop)
    fields = {"file": upload("a,b\n<b>Ana</b>,0990000001"), "template": shop.template("pedido_enviado").id}
    path = client.post("/campaigns/new/", fields).url
    assert "Choose the column" in client.get(path).text
    assert "no one to send to" in client.post(path + "start/", follow=True).text
    page = client.post(
        path + "mapping/", {"phone": 1, "column": [0, "fixed"], "fixed": ["", "A-1"]}, follow=True
    )
    assert "Hola &lt;b&gt;Ana&lt;/b&gt;, tu pedido A-1 ya" in page.text


def test_the_panel_says_when_a_test_has_to_wait(shop):
    client, path = signed_in(shop), f"/campaigns/{draft(shop, people(1)).id}/test/"
    assert "on its way to +593990000077" in client.post(path, {"to": "0990000077"}, follow=True).text
    WhatsAppAccount.objects.update(paused_at=clock.now())
    assert "waits, as the number is paused" in client.post(path, {"to": "0990000077"}, follow=True).text


def test_the_panel_schedules_in_the_users_time_zone(shop):
    shop.tenant.time_zone = "America/Guayaquil"
    shop.tenant.save()
    client, path = signed_in(shop), f"/campaigns/{draft(shop, people(1)).id}/start/"
    for wrong in ("", "mañana", "2020-01-01T09:00", "9999-12-31T23:59"):
        assert "still to come" in client.post(path, {"when": "later", "send_at": wrong}, follow=True).text
    client.post(path, {"when": "later", "send_at": "2099-01-01T09:00"})
    assert Campaign.objects.get().starts_at == datetime.fromisoformat("2099-01-01T14:00Z")
    client.post(path, {"when": "now"})
    assert Campaign.objects.get().status == "running"


@pytest.mark.parametrize(("role", "status"), [("staff", 403), ("supervisor", 404)])
def test_the_panel_shuts_out_staff_and_other_tenants(shop, other_shop, role, status):
    path = f"/campaigns/{draft(shop, people(1)).id}/"
    client = signed_in(shop if role == "staff" else other_shop, role)
    for tail in ("", "rejected.csv", "results.csv"):
        assert client.get(path + tail).status_code == status
    for action in ("mapping", "test", "start", "pause", "cancel", "discard"):
        assert client.post(f"{path}{action}/").status_code == status
    for page in ("/campaigns/", "/campaigns/new/", "/reports/", "/reports/times.csv"):
        assert client.get(page).status_code == (403 if role == "staff" else 200)

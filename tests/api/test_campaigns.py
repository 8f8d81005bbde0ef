import csv
import io
from datetime import timedelta

from conversations import clock
from conversations.models import AuditEntry
from tests.support.api import Api, checked
from tests.support.campaigns import draft, people, reached, recipients, run, started, upload

FILE = "nombre;teléfono\n=Begoña;0990000108\nLuis;5,9399E+11\n".encode("cp1252")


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


def test_a_program_may_name_the_version_that_it_read(shop):
    api, path = Api(shop.key), f"/campaigns/{draft(shop, people(1)).id}"
    read = api.get(path)["version"]
    changed = api.post(path + "/mapping", 200, mapping={"1": {"value": "Hola"}}, version=read)["version"]
    assert api.post(path + "/start", 409, version=read)["code"] == "stale"
    assert api.post(path + "/start", version=changed)["status"] == "running"


def test_the_times_of_a_campaign_can_change(shop):
    api, path = Api(shop.key), f"/campaigns/{draft(shop, people(1)).id}"

    def day(n):
        return clock.utc_timestamp(today + timedelta(days=n))

    def times(action, status, **body):
        answer = api.post(f"{path}/{action}", status, **body)
        return answer["status"], answer["starts_at"], answer["not_after"]

    today = clock.now()
    assert api.post(path + "/schedule", 409, send_at=day(1))["code"] == "not_running"
    assert times("start", 202, send_at=day(1)) == ("scheduled", day(1), day(4))
    assert times("schedule", 200, send_at=day(5)) == ("scheduled", day(5), day(8))
    assert times("schedule", 200, not_after=day(6)) == ("scheduled", day(5), day(6))
    assert api.post(path + "/schedule", 400, send_at=day(7))["field"] == "not_after"
    api.post(path + "/pause", 200)
    assert times("schedule", 200, send_at=day(2)) == ("paused", day(2), day(6))


def test_failed_rows_are_listed_and_resent(world, shop, other_shop):
    def resend(api, answer, **body):
        return checked(api.call("POST", path + "/resend", {"status": "failed", **body}), answer)

    world.meta.add_fault("error", code=131026, count=3)
    api, path = Api(shop.key), f"/campaigns/{started(shop, 3).id}"
    run(world)
    first = api.get(path + "/rows", status="failed", limit=2)
    second = api.get(path + "/rows", status="failed", cursor=first["next_cursor"])
    listed = [(row["row"], row["error_code"]) for row in first["rows"] + second["rows"]]
    assert (listed, second["next_cursor"]) == ([(n, "undeliverable") for n in (2, 3, 4)], None)

    Api(other_shop.key).get(path + "/rows", 404, status="failed")
    resend(Api(other_shop.key), 404)
    assert resend(api, 409, count=2)["code"] == "stale"
    for wrong in ({"status": "read"}, {"rows": 3}, {"rows": ["tres"]}, {"rows": [2**40]}):
        assert resend(api, 400, **wrong)["field"] in wrong
    for _ in range(2):
        progress = resend(api, 202, rows=[3])["progress"]
        assert (progress["waiting"], progress["failed"]) == (1, 2)
    run(world)
    assert reached(shop) == {"02": 1}
    assert api.get(path)["totals"] == {"sent": 1, "delivered": 1, "read": 1}

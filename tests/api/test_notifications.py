from datetime import timedelta

from django.db import connection
from django.test.utils import CaptureQueriesContext

from conversations import clock
from conversations.models import Notification
from tests.support.world import ANA

SHIPPED = {"to": "099 000 0001", "template": "pedido_enviado", "parameters": ["Ana", "A-17"]}


def listed(api, **query):
    return [item["id"] for item in api.get("/notifications", **query)["notifications"]]


def test_a_back_end_that_posts_twice_sends_once(api, shop, world):
    first = api.post("/notifications", key="A-17", **SHIPPED)
    assert (first["status"], first["to"]) == ("pending", ANA)
    assert api.post("/notifications/", key="A-17", **SHIPPED) == first | {"duplicate": True}
    changed = SHIPPED | {"parameters": ["Ana", "A-18"]}
    assert api.post("/notifications", 409, key="A-17", **changed)["code"] == "idempotency_conflict"
    world.work()
    assert len(shop.delivered()) == 1
    shown = api.get(f"/notifications/{first['notification_id']}")
    assert [attempt["status"] for attempt in shown["attempts"]] == [shown["status"]] == ["read"]
    (message,) = api.get(f"/whatsapp-conversations/{first['conversation_id']}/messages")["messages"]
    assert message["payload"]["body"].startswith("Hola Ana, tu pedido A-17")


def test_a_batch_answers_each_item_in_its_place(api):
    keyed = SHIPPED | {"idempotency_key": "k"}
    items = [keyed, SHIPPED | {"to": "12"}, 7, {"to": ANA}, SHIPPED | {"template": "none"}, keyed, SHIPPED]
    results = api.post("/notifications/batch", key="whole", notifications=items)["results"]
    fields = [result.get("error", {}).get("field") for result in results]
    assert fields == [None, "to", "notifications", "template", "template", None, None]
    assert results[5] == results[0] | {"duplicate": True}
    again = api.post("/notifications/batch", key="whole", notifications=items)
    assert again["duplicate"] and again["results"][6] == results[6] | {"duplicate": True}
    api.post("/notifications/batch", 409, key="whole", notifications=[*items, SHIPPED])
    for bad in ([], [SHIPPED] * 1001, "x"):
        assert "1000" in api.post("/notifications/batch", 400, notifications=bad)["message"]
    assert Notification.objects.count() == 2


def test_a_batch_of_1000_takes_as_many_queries_as_one_of_2(api):
    def queries(numbers):
        items = [SHIPPED | {"to": f"+5939900{n:05}", "idempotency_key": str(n)} for n in numbers]
        with CaptureQueriesContext(connection) as made:
            api.post("/notifications/batch", notifications=items)
        return len(made)

    assert queries(range(2)) == queries(range(2, 1002)) <= 16
    assert Notification.objects.count() == 1002


def test_scheduled_notifications_wait_and_can_be_cancelled(api, shop, world, time_machine):
    later = clock.now() + timedelta(days=2)
    kept, dropped = (api.post("/notifications", send_at=later, **SHIPPED)["notification_id"] for _ in "12")
    assert api.post(f"/notifications/{dropped}/cancel", 200)["status"] == "cancelled"
    world.work()
    assert (listed(api, status="scheduled"), shop.delivered()) == ([kept], [])
    time_machine.move_to(later + timedelta(seconds=1))
    world.work()
    assert len(shop.delivered()) == 1
    assert api.post(f"/notifications/{kept}/cancel", 409)["code"] == "not_cancellable"


def test_a_failed_notification_is_resent_once_for_a_key(api, shop, world):
    shop.meta.add_fault("error", code=131026)
    path = "/notifications/" + api.post("/notifications", **SHIPPED)["notification_id"]
    world.work()
    assert api.get("/notifications", status="failed")["notifications"][0]["error"]["meta_code"] == 131026
    assert api.post(path + "/resend", key="again")["status"] == "pending"
    assert api.post(path + "/resend", key="again")["duplicate"]
    world.work()
    assert [attempt["status"] for attempt in api.get(path)["attempts"]] == ["failed", "read"]
    assert api.post(path + "/resend", 409)["code"] == "not_resendable"


def test_the_list_pages_and_filters(api, shop, time_machine, django_assert_num_queries):
    time_machine.move_to(noon := clock.now(), tick=False)
    batch = api.post("/notifications/batch", notifications=[SHIPPED] * 5)["results"]
    ids = sorted((result["notification_id"] for result in batch), reverse=True)
    time_machine.shift(60)
    conversation = shop.write(phone="+593990000002")
    reply = api.reply(conversation, text="Claro")["notification_id"]
    seen, cursor = [], ""
    while cursor is not None:
        with django_assert_num_queries(2):
            page = api.get("/notifications", limit=2, cursor=cursor)
        seen, cursor = seen + [item["id"] for item in page["notifications"]], page["next_cursor"]
    assert seen == listed(api, status="pending") == [reply, *ids]
    between = clock.utc_timestamp(noon + timedelta(seconds=30))
    assert listed(api, until=between) == ids
    for query in ({"since": between}, {"kind": "reply"}, {"conversation_id": conversation.id}):
        assert listed(api, **query) == [reply]
    for name in ("status", "since", "limit", "cursor"):
        assert api.get("/notifications", 400, **{name: "0"})["field"] == name

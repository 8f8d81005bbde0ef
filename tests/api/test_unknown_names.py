import re
from uuid import uuid4

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from hypothesis import given
from hypothesis import strategies as st

from conversations.api import reference
from conversations.api.known_names import check_object
from conversations.models import Campaign, Notification
from conversations.services.common.refusals import Invalid
from conversations.services.common.schemas import json_schema
from conversations.services.sending.reply_fields import NewReply
from tests.support.api import checked
from tests.support.world import ANA

NOTIFICATION = {"to": ANA, "template": "seguimiento", "parameters": ["Ana"]}
LATER = "2099-02-01T09:00:00-05:00"


def test_a_misspelled_time_sends_nothing_and_names_the_right_field(api):
    assert api.post("/notifications", 400, **NOTIFICATION, sendAt=LATER) == {
        "code": "invalid",
        "field": "sendAt",
        "message": "sendAt is not a known field. Did you mean send_at?",
    }
    assert not Notification.objects.exists()


def test_an_unknown_filter_lists_the_known_ones(api):
    error = api.get("/whatsapp-conversations", 400, colour="x")
    assert (error["field"], "awaiting_reply" in error["message"]) == ("colour", True)


def test_a_parameter_with_two_values_is_refused(api):
    assert api.get("/notifications", 400, status=["failed", "unknown"])["field"] == "status"
    api.get("/notifications", status=["failed", "failed"])


def test_every_operation_refuses_an_unknown_name_in_its_query_and_its_body(api):
    operations = [
        (method.upper(), re.sub(r"{\w+}", str(uuid4()), path.removeprefix("/api/v1")), operation)
        for path, item in reference.document()["paths"].items()
        for method, operation in item.items()
    ]
    assert len(operations) > 30
    for method, path, operation in operations:
        assert checked(api.call(method, f"{path}?surprise="), 400)["field"] == "surprise", path
        if "multipart/form-data" in operation.get("requestBody", {}).get("content", ()):
            answer = api.client.post(f"/api/v1{path}", {"surprise": "1"})
        else:
            answer = api.call(method, path, {"surprise": None})
        assert checked(answer, 400)["field"] == "surprise", path


def test_a_field_in_the_query_of_a_post_is_refused(api):
    assert checked(api.call("POST", "/notifications?send_at=2099", NOTIFICATION), 400)["field"] == "send_at"


def test_an_unknown_field_of_a_button_is_named_by_its_place(api, shop):
    error = api.reply(shop.write(), 400, text="¿Vienes?", buttons=["Sí", {"title": "No", "ID": "no"}])
    assert (error["field"], error["message"].endswith("Did you mean id?")) == ("buttons[1].ID", True)


def test_in_a_batch_an_unknown_field_refuses_only_its_own_notification(api):
    items = [{**NOTIFICATION, "sendAt": LATER}, {**NOTIFICATION, "send_at": LATER}]
    refused, accepted = api.post("/notifications/batch", notifications=items, idempotency_key="k")["results"]
    assert (refused["error"]["field"], accepted["status"]) == ("sendAt", "scheduled")
    assert Notification.objects.count() == 1
    assert api.post("/notifications/batch", 400, notifications=items, send_at=LATER)["field"] == "send_at"


def test_a_form_refuses_an_unknown_field_and_a_second_file(api):
    def upload(files, **fields):
        sheets = [SimpleUploadedFile("a.csv", b"nombre,celular\nAna,0990000001\n") for _ in range(files)]
        return api.client.post("/api/v1/campaigns", {"file": sheets, "template": "seguimiento", **fields})

    assert "language?" in checked(upload(1, lenguage="es"), 400)["message"]
    assert checked(upload(2), 400)["field"] == "file"
    assert not Campaign.objects.exists()
    checked(upload(1), 201)


REPLY = json_schema(NewReply)
NAMES = list(REPLY["properties"])


@pytest.mark.parametrize("name", [name for name in NAMES if "_" in name])
def test_camel_case_is_answered_with_the_real_name(name):
    camel = re.sub("_(.)", lambda match: match[1].upper(), name)
    with pytest.raises(Invalid, match=rf"Did you mean {name}\?"):
        check_object({camel: 1}, REPLY)


@given(st.dictionaries(st.sampled_from(NAMES) | st.text(), st.none() | st.lists(st.text())))
def test_a_body_passes_exactly_when_all_its_names_are_known(body):
    try:
        check_object(body, REPLY)
    except Invalid as refusal:
        assert refusal.field not in NAMES
    else:
        assert set(body) <= set(NAMES)

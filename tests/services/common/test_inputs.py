import re
from dataclasses import is_dataclass
from uuid import UUID

import pytest
from hypothesis import given
from hypothesis import strategies as st

from conversations.api import reference
from conversations.services.common.inputs import Input, PageQuery, read
from conversations.services.common.refusals import Invalid
from conversations.services.common.schemas import json_schema
from conversations.services.reports.periods import PeriodQuery
from conversations.services.sending.addressing import NewNotification
from conversations.services.sending.reply_fields import NewReply

LEAVES = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=30)
JSON = st.recursive(
    LEAVES | st.sampled_from(["null", "true", "5", "[1]", "image", "2027-01-02", "2027-01-02T15:00Z"]),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(["title", "id"]), inner),
    max_leaves=5,
)


def subclasses(kind):
    return [found for direct in kind.__subclasses__() for found in (direct, *subclasses(direct))]


def declared_requests():
    reference.document()  # Imports every view
    return sorted({kind for kind in subclasses(Input) if is_dataclass(kind)}, key=lambda kind: kind.__name__)


def refusal(kind, **fields):
    with pytest.raises(Invalid) as caught:
        kind.parse(fields)
    return caught.value


@pytest.mark.parametrize("kind", declared_requests(), ids=lambda kind: kind.__name__)
@given(data=st.data())
def test_any_json_is_accepted_or_refused_with_the_name_of_a_field(kind, data):
    names = list(json_schema(kind)["properties"])
    fields = data.draw(st.dictionaries(st.sampled_from([*names, "other"]), JSON))
    try:
        assert isinstance(kind.parse(fields), kind)
    except Invalid as error:
        assert re.match(r"\w+", error.field)[0] in names
        assert error.message.startswith(error.field)


def test_no_two_requests_share_a_name_in_the_openapi_document():
    names = [kind.__name__ for kind in declared_requests()]
    assert len(names) == len(set(names))


@pytest.mark.parametrize("filler", [None, "", "  ", "null"])
def test_filler_means_that_a_field_is_absent(filler):
    names = set(json_schema(NewReply)["properties"]) - {"text"}
    assert NewReply.parse(dict.fromkeys(names, filler)) == NewReply()


def test_a_message_is_kept_as_written_and_other_text_is_trimmed():
    reply = NewReply.parse({"text": " null\n", "handoff_note": " Pide factura\n"})
    assert reply.text == " null\n"
    assert reply.handoff_note == "Pide factura"


def test_numbers_and_text_stand_for_each_other():
    request = NewNotification.parse({"to": 593990000001.0, "template": "t", "parameters": '[17.0, 1.5, "a"]'})
    assert request.to == "593990000001"
    assert request.parameters == ["17", "1.5", "a"]
    assert PageQuery.parse({"limit": "7"}).limit == 7


def test_the_fields_of_another_message_type_are_not_validated():
    assert NewReply.parse({"text": "Hola", "latitude": "north", "caption": []}) == NewReply(text="Hola")


@pytest.mark.parametrize(
    ("kind", "fields", "message"),
    [
        (PageQuery, {"limit": 101}, "limit must be a whole number from 1 to 100."),
        (PageQuery, {"limit": 1.5}, "limit must be a whole number from 1 to 100."),
        (PageQuery, {"limit": True}, "limit must be a whole number from 1 to 100."),
        (PeriodQuery, {"from": "02/01/2027"}, "from must be a date, such as 2027-01-02."),
        (NewNotification, {"template": "t"}, "to is required."),
        (NewReply, {"text": "x" * 4097}, "text has 4097 characters; the limit is 4096."),
        (NewReply, {"text": ["Hola"]}, "text takes only text."),
        (NewReply, {"handoff": "maybe"}, "handoff must be true or false."),
        (NewReply, {"last_message_id": "7"}, "last_message_id must be a UUID."),
        (NewReply, {"buttons": list("abcd")}, "buttons must be a list of 1 to 3."),
        (NewReply, {"buttons": ["Sí", {"id": "no"}]}, "buttons[1].title is required."),
        (
            NewReply,
            {"message_type": "LOCATION", "latitude": "nan"},
            "latitude must be a number from -90 to 90.",
        ),
        (NewReply, {"send_at": "2027-01-02T15:00"}, "send_at must be a time with its zone, such as "),
    ],
)
def test_an_error_says_what_the_field_allows(kind, fields, message):
    assert refusal(kind, **fields).message.startswith(message)


def test_a_single_field_is_required_unless_its_type_allows_none():
    assert read({"id": ""}, "id", UUID | None) is None
    with pytest.raises(Invalid, match="id is required"):
        read({"id": ""}, "id", UUID)

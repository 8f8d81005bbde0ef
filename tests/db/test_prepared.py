"""`Prepared` must find what the same queryset finds through the plain ORM."""

from datetime import timedelta

import pytest
from django.db import models
from django.db.models import F, Q
from django.db.models.functions import Upper
from hypothesis import given, settings

from conversations import clock
from conversations.db.prepared import Prepared, Slot
from tests.support.specimens import FIELD_NAMES, Box, ReversedField, Specimen, field_values

pytestmark = pytest.mark.usefixtures("specimen_tables")

NOW = clock.now()
IDS = [clock.new_id() for _ in range(4)]
ordered = Specimen.objects.order_by("id")


@pytest.fixture
def rows(specimen_tables):
    box = Box.objects.create(name="box")
    for number, text in enumerate(["a", "100%", "o'x", "%s"]):
        Specimen.objects.create(
            id=IDS[number],
            box=box if number % 2 else None,
            text=text,
            code=text,
            secret=text,
            number=number,
            flag=number > 1,
            at=NOW + timedelta(microseconds=number),
        )


def fields_of(row):
    return {name: getattr(row, name) for name in FIELD_NAMES}


@settings(max_examples=50)
@given(field_values)
def test_every_kind_of_field_is_read_as_the_orm_reads_it(values):
    row = Specimen.objects.create(**values)
    expected, by_id = Specimen.objects.filter(id=row.id), ordered.filter(id=Slot("id", models.UUIDField))
    [found] = Prepared(lambda: by_id).objects(id=row.id)
    assert fields_of(found) == fields_of(expected.get())
    tuples = Prepared(lambda: by_id.values_list(*FIELD_NAMES)).tuples(id=row.id)
    assert list(map(tuple, tuples)) == list(expected.values_list(*FIELD_NAMES))


@pytest.mark.parametrize(
    ("lookup", "field", "values"),
    [
        ("text", models.TextField, ["a", "100%", "o'x", "%s", "absent"]),
        ("text__contains", models.TextField, ["%", "'", "_"]),
        ("secret", ReversedField, ["100%"]),
        ("number__gt", models.BigIntegerField, [1, 2**40]),
        ("flag", models.BooleanField, [True, False]),
        ("at__lte", models.DateTimeField, [NOW, NOW + timedelta(microseconds=2)]),
        ("id", models.UUIDField, [IDS[1], str(IDS[2])]),
        ("id__any", models.UUIDField, [IDS[1:], {IDS[0]}, []]),
        ("code__any", models.TextField, [["a", "o'x"], ["a       too long"]]),
        ("secret__any", ReversedField, [["100%", "o'x"]]),
    ],
)
def test_a_slot_filters_as_its_value_would(rows, lookup, field, values):
    query = Prepared(lambda: ordered.filter(**{lookup: Slot("value", field)}))
    for value in values:
        assert query.objects(value=value) == list(ordered.filter(**{lookup.replace("__any", "__in"): value}))


@pytest.mark.parametrize(
    "build",
    [
        lambda listed: ordered.exclude(listed),
        lambda listed: ordered.filter(listed | Q(number=0)),
        lambda listed: ordered.filter(listed) | ordered.filter(number=0),
    ],
    ids=["excluded", "either condition", "either queryset"],
)
def test_an_empty_list_does_not_hide_rows_that_match_anyway(rows, build):
    query = Prepared(lambda: build(Q(text__any=Slot("texts"))))
    assert query.objects(texts=[]) == list(build(Q(text__in=[])))


@pytest.mark.parametrize("constant", ["100%", "o'x", "%s"])
def test_a_constant_stays_a_value(rows, constant):
    query = Prepared(lambda: ordered.filter(text=constant, number__gte=Slot("least", models.IntegerField)))
    assert query.objects(least=0) == [ordered.get(text=constant)]


@pytest.mark.parametrize(("limit", "skip"), [(0, 0), (2, 0), (2, 1), (9, 3)])
def test_limit_and_skip_slice_the_rows(rows, limit, skip):
    numbers = ordered.values_list("number")
    assert Prepared(lambda: numbers).tuples(limit, skip=skip) == list(numbers[skip : skip + limit])


def test_named_rows_follow_the_order_of_values_list(rows):
    names = ("upper", "number", "box_name", "at")
    named = ordered.annotate(box_name=F("box__name"), upper=Upper("text")).values_list(*names, named=True)
    assert [row._asdict() for row in Prepared(lambda: named).rows()] == [row._asdict() for row in named]


def test_related_rows_are_loaded_in_the_same_query(rows, django_assert_num_queries):
    with django_assert_num_queries(1):
        found = Prepared(lambda: ordered.select_related("box")).objects()
        assert [row.box and row.box.name for row in found] == [None, "box", None, "box"]


def test_a_partly_loaded_row_loads_the_rest_and_saves(rows):
    [row] = Prepared(lambda: ordered.only("number")).objects(1)
    assert row.text == "a"
    row.number = 7
    row.save()
    assert list(ordered.values_list("number", flat=True)) == [7, 1, 2, 3]

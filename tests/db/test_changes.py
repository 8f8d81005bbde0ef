"""`Changes` and `bulk` must store what the plain ORM stores."""

from decimal import Decimal

import pytest
from django.db.models import F
from hypothesis import given, settings
from hypothesis import strategies as st

from conversations.db.changes import transaction
from tests.support.specimens import Box, Specimen, field_values, stored

pytestmark = pytest.mark.usefixtures("specimen_tables")


@settings(max_examples=50)
@given(st.lists(field_values, max_size=3))
def test_new_rows_are_stored_as_the_orm_stores_them(rows):
    with transaction() as changes:
        added = [changes.add(Specimen(**values)) for values in rows]
    assert list(map(stored, added)) == [stored(Specimen.objects.create(**values)) for values in rows]


@settings(max_examples=50)
@given(st.lists(st.tuples(st.integers(0, 2), field_values, st.booleans()), max_size=5))
def test_changed_rows_are_stored_as_the_orm_stores_them(steps):
    theirs = [Specimen.objects.create() for _ in range(3)]
    with transaction() as changes:
        ours = [changes.add(Specimen()), Specimen.objects.create(), Specimen.objects.create()]
        for index, values, flushes in steps:
            changes.set(ours[index], **values)
            Specimen.objects.filter(id=theirs[index].id).update(**values)
            if flushes:
                changes.flush()
    assert list(map(stored, ours)) == list(map(stored, theirs))


@pytest.mark.parametrize("passed", [lambda data: data, dict], ids=["itself", "a shallow copy"])
def test_json_that_was_changed_in_place_is_saved(passed):
    row = Specimen.objects.create(data={"tags": []})
    row.data["tags"].append("new")
    with transaction() as changes:
        changes.set(row, data=passed(row.data))
    assert stored(row)["data"] == {"tags": ["new"]}


def test_a_custom_field_converts_its_value():
    with transaction() as changes:
        row = changes.add(Specimen(secret="added"))
    assert stored(row)["secret"] == "added"
    with transaction() as changes:
        changes.set(row, secret="changed")
    assert stored(row)["secret"] == "changed"


def test_a_field_can_fill_itself_in():
    with transaction() as changes:
        changes.add(Box())
    assert Box.objects.get().touched_at


def test_only_the_fields_that_differ_are_written(django_assert_num_queries):
    row = Specimen.objects.create(text="old", number=1)
    Specimen.objects.update(number=2)
    with transaction() as changes:
        changes.set(row, text="old")
        with django_assert_num_queries(0):
            changes.flush()
        changes.set(row, text="new")
    assert Specimen.objects.values_list("text", "number").get() == ("new", 2)


def test_of_two_instances_of_one_row_the_later_wins():
    first, second = Specimen.objects.create(), Specimen.objects.get()
    with transaction() as changes:
        changes.set(first, text="first")
        changes.set(second, text="second")
    assert stored(first)["text"] == "second"


def test_an_exception_stores_nothing():
    with pytest.raises(ZeroDivisionError), transaction() as changes:
        changes.add(Specimen())
        changes.flush()
        changes.add(Specimen(number=1 // 0))
    assert not Specimen.objects.exists()


@pytest.mark.parametrize("values", [{"text": F("code")}, {"data": {"amount": Decimal(1)}}])
def test_a_value_that_cannot_be_stored_is_an_error(values):
    with pytest.raises(TypeError), transaction() as changes:
        changes.add(Specimen(**values))


def test_changing_a_row_whose_generated_key_is_unknown_is_an_error():
    with pytest.raises(ValueError, match="primary key"), transaction() as changes:
        box = changes.add(Box())
        changes.flush()
        changes.set(box, name="lost")

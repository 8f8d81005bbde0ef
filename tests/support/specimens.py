"""Models with every kind of field, for comparing the fast database helpers with the plain ORM."""

from datetime import UTC, datetime

from django.apps.registry import Apps
from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from hypothesis import strategies as st

from conversations import clock
from conversations.db.fields import JSONField

_registry = Apps()  # Apart from the product's models, so that migrations and backups do not see these.


class ReversedField(models.TextField):
    """Stores its text backwards, so it reads correctly only if both conversions ran."""

    def get_prep_value(self, value):
        return value and value[::-1]

    def from_db_value(self, value, expression, connection):
        return value and value[::-1]


class Box(models.Model):
    name = models.TextField(default="")
    touched_at = models.DateTimeField(auto_now=True)

    class Meta:
        apps, app_label = _registry, "tests"


class Specimen(models.Model):
    id = models.UUIDField(primary_key=True, default=clock.new_id)
    box = models.ForeignKey(Box, models.CASCADE, null=True)
    text = models.TextField(null=True, db_column="other_name")
    code = models.CharField(max_length=8, null=True)
    number = models.BigIntegerField(null=True)
    flag = models.BooleanField(null=True)
    amount = models.DecimalField(max_digits=12, decimal_places=4, null=True)
    at = models.DateTimeField(null=True)
    day = models.DateField(null=True)
    length = models.DurationField(null=True)
    uuid = models.UUIDField(null=True)
    data = JSONField(null=True)
    encoded = models.JSONField(null=True, encoder=DjangoJSONEncoder)
    blob = models.BinaryField(null=True)
    file = models.FileField(blank=True)
    secret = ReversedField(null=True)

    class Meta:
        apps, app_label = _registry, "tests"


def _texts(max_size=12):
    storable = st.characters(codec="utf-8", exclude_characters="\0")
    return st.text(storable, max_size=max_size) | st.sampled_from(["%s", "'", '"', "\\x00", "null", "{}"])


_numbers = st.integers(-(2**63), 2**63 - 1)
_times = st.datetimes(datetime(1970, 1, 1), datetime(2100, 1, 1), timezones=st.just(UTC))  # noqa: DTZ001
_json = st.recursive(
    st.booleans() | _numbers | _texts(),
    lambda inner: st.lists(inner | st.none(), max_size=3) | st.dictionaries(_texts(), inner, max_size=3),
    max_leaves=4,
)
_VALUES = {
    "text": _texts() | _numbers | st.booleans(),  # The ORM converts values of other types, too.
    "code": _texts(max_size=8),
    "number": _numbers | st.just("12") | st.just(3.0),
    "flag": st.booleans() | st.just(1),
    "amount": st.decimals(-1000, 1000, places=4),
    "at": _times,
    "day": st.dates(),
    "length": st.builds(lambda start, end: end - start, _times, _times),
    "uuid": st.uuids() | st.uuids().map(str),
    "data": _json | st.fixed_dictionaries({"id": st.uuids(), "at": _times}),
    "encoded": _json | st.fixed_dictionaries({"amount": st.decimals(0, 9, places=2)}),
    "blob": st.binary(max_size=8) | st.binary(max_size=8).map(memoryview),
    "file": st.just("folder/name"),
    "secret": _texts(),
}
FIELD_NAMES = list(_VALUES)
field_values = st.fixed_dictionaries(
    {}, optional={name: values if name == "file" else st.none() | values for name, values in _VALUES.items()}
)


def stored(row):
    return Specimen.objects.values(*FIELD_NAMES).get(id=row.id)

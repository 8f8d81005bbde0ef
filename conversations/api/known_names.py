"""Refuses names that an endpoint does not take. Ignoring a misspelled one would change the request.

The names come from the serializers that describe the endpoint in the OpenAPI document.
"""

from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches
from typing import Any

from django.utils.datastructures import MultiValueDict
from rest_framework.serializers import ListSerializer, Serializer

from conversations.services.common.refusals import Invalid
from conversations.text import clean

LONGEST_SHOWN = 100


class KnownNames:
    """The fields of a serializer, and of the objects inside it."""

    def __init__(self, serializer: Serializer | None) -> None:
        fields = serializer.fields if serializer else {}
        self.names = list(fields)
        self._inner = {
            name: KnownNames(inner)
            for name, field in fields.items()
            if isinstance(inner := field.child if isinstance(field, ListSerializer) else field, Serializer)
            and name not in getattr(serializer, "checked_by_item", ())
        }

    def check_object(self, given: Mapping[str, Any], path: str = "") -> None:
        """A value of the wrong type is left for the service to refuse."""
        _refuse_unknown(given, self.names, "field", path)
        for name, inner in self._inner.items():
            value = given.get(name)
            if isinstance(value, dict):
                inner.check_object(value, f"{path}{name}.")
            for index, item in enumerate(value if isinstance(value, list) else ()):
                if isinstance(item, dict):
                    inner.check_object(item, f"{path}{name}[{index}].")

    def check_pairs(self, given: MultiValueDict[str, Any], kind: str) -> None:
        """For a query string or a form, in which a name can also come twice."""
        _refuse_unknown(given, self.names, kind)
        for name, values in given.lists():
            if len(set(values)) > 1:
                raise Invalid(name, f"{name} was given more than once. It takes one value.")


def _refuse_unknown(given: Iterable[str], known: Collection[str], kind: str, path: str = "") -> None:
    for name in given:
        if name not in known:
            shown = clean(name[:LONGEST_SHOWN])
            raise Invalid(path + shown, f"{path}{shown} is not a known {kind}. {_advice(shown, known, kind)}")


def _advice(name: str, known: Collection[str], kind: str) -> str:
    if nearest := get_close_matches(name.lower(), known, n=1):
        return f"Did you mean {nearest[0]}?"
    return f"The known ones are: {', '.join(known)}." if known else f"This call takes no {kind}."

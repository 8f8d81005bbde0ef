"""Each form carries a snapshot of what its page displayed, and is refused if that has changed since."""

import hashlib
import re
import secrets
from collections.abc import Mapping
from typing import Any

from django import forms
from django.contrib.admin.utils import display_for_value
from django.core import signing
from django.http import QueryDict
from django.utils.datastructures import MultiValueDict
from django.utils.translation import gettext as _

FIELD = "snapshot"  # The hidden input in templates/admin/parts/form_start.html

Facts = Mapping[Any, Any]  # By label


class Snapshot:
    """Compares what a posted form displayed with the present.

    `facts` are what the page states, and `form` is an unbound form of the row as it is now.
    """

    def __init__(self, posted: Any, facts: Facts, form: forms.BaseForm | None = None) -> None:
        self._facts = {str(label): str(value) for label, value in facts.items()}
        self._fields = [field for field in form or () if _shows_a_value(field)]
        self.changes: list[tuple[str, str]] = []  # The label and the present value of each
        self.data = posted  # Bind the form to this: fields that were left alone hold their present values.
        if posted and FIELD in posted:
            self.data = posted.copy()
            self._compare(_read(posted))

    @property
    def token(self) -> str:
        return signing.dumps(
            {
                "id": secrets.token_hex(8),  # It tells a repeated submission from a second, equal form.
                "facts": {label: _digest(value) for label, value in self._facts.items()},
                "fields": {field.name: _as_posted(field) for field in self._fields},
            },
            salt=FIELD,
            compress=True,
        )

    def refuse_if_stale(self, form: forms.BaseForm) -> None:
        if self.changes:
            words = _("Nothing was done, because this changed after you opened the page. Check it and retry.")
            form.add_error(None, words)

    def _compare(self, shown: dict[str, Any]) -> None:
        for label, value in self._facts.items():
            if shown["facts"].get(label) != _digest(value):
                self.changes.append((label, value))
        for field in self._fields:
            before, present = shown["fields"].get(field.name), _as_posted(field)
            if before != present:
                self.changes.append((str(field.label), _for_display(field)))
                if not _was_edited(field, before or [], self.data):
                    self.data.setlist(field.name, present)


def typed_texts(posted: QueryDict) -> list[str]:
    """What was typed into a form whose row no longer exists."""
    shown = _read(posted)["fields"]
    return [text for name, before in shown.items() for text in posted.getlist(name) if text not in before]


def _read(posted: QueryDict) -> dict[str, Any]:
    try:
        return signing.loads(str(posted.get(FIELD)), salt=FIELD)
    except signing.BadSignature:
        return {"facts": {}, "fields": {}}


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _shows_a_value(field: forms.BoundField) -> bool:
    is_blank = isinstance(field.field.widget, forms.PasswordInput | forms.FileInput)
    return not (is_blank or field.is_hidden or field.field.disabled)


def _as_posted(field: forms.BoundField) -> list[str]:
    """What a browser sends for a field that is left alone."""
    if field.widget_type == "checkbox":
        return ["on"] if field.value() else []
    shown = field.field.widget.format_value(field.value())
    return sorted(shown) if isinstance(shown, list) else [re.sub(r"\r?\n", "\r\n", shown or "")]


def _was_edited(field: forms.BoundField, before: list[str], posted: QueryDict) -> bool:
    def value_in(data: Any) -> Any:
        return field.field.widget.value_from_datadict(data, MultiValueDict(), field.name)

    shown = MultiValueDict({field.name: before} if before else {})
    return field.field.has_changed(field.field.to_python(value_in(shown)), value_in(posted))


def _for_display(field: forms.BoundField) -> str:
    value = field.value()
    if field.widget_type == "checkbox":
        return _("Yes") if value else _("No")
    if field.widget_type == "select":
        value = dict(field.field.widget.choices).get(value, value)
    return str(display_for_value(value, ""))

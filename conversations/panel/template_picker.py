"""Choosing a template and its values, with a preview of what the customer will get."""

import hashlib
import re
from collections.abc import Mapping
from typing import Any
from uuid import UUID

import orjson
from django.utils.translation import gettext_lazy

from conversations.models import Customer, Template
from conversations.panel.wording import first_name
from conversations.services.common.inputs import read
from conversations.services.common.representations import Json
from conversations.services.sending.staff_replies import ChosenTemplate
from conversations.services.templates.usage import usable_templates
from conversations.text import clean
from conversations.whatsapp.content import InvalidContent
from conversations.whatsapp.templates import Layout

MAX_TEMPLATES = 1000
_GREETED = re.compile(r"\b(?:hola|hello|hi|olá|oi|estimad[oa]),? \{\{\s*(\w+)\s*\}\}", re.IGNORECASE)
_FILES = ("image", "video", "document")


class TemplatePicker:
    changed_message = gettext_lazy("The preview has changed, so nothing was sent. Check it and send again.")

    def __init__(self, customer: Customer, posted: Mapping[str, Any]) -> None:
        self._customer, self._posted = customer, posted
        # The first is offered at once, so put the one that is quickest to send there.
        self.options = sorted(
            usable_templates(customer, MAX_TEMPLATES),
            key=lambda option: (option["category"] == Template.MARKETING, len(option["parameters"])),
        )
        picked = [option for option in self.options if option["id"] == posted.get("template")]
        self.chosen: Json | None = next(iter(picked or self.options), None)
        self.fields = [self._field(self.chosen, p) for p in self.chosen["parameters"]] if self.chosen else []
        self.values = [field["value"] for field in self.fields]
        self.preview: Json = {}
        self.problem = ""
        if self.chosen:
            template = Template.objects.get(id=self.chosen["id"])
            values = [field["value"].strip() or field["blank"] for field in self.fields]
            try:
                self.preview = Layout(template.components, template.category).fill("", "", values).payload
            except InvalidContent as error:
                self.problem = str(error)

    @property
    def fingerprint(self) -> str:
        """Stands for the number, the template and its wording, as the preview shows them."""
        return hashlib.sha256(orjson.dumps([self._customer.account_id, self.chosen])).hexdigest()[:16]

    @property
    def was_previewed(self) -> bool:
        return self.chosen is not None and self._posted.get("previewed") == self.fingerprint

    def choice(self) -> ChosenTemplate:
        return ChosenTemplate(read(self.chosen or {}, "id", UUID), self.values)

    def _field(self, template: Json, parameter: Json) -> Json:
        key = f"value-{template['id']}-{parameter['name']}"
        is_name = parameter["component"] == "body" and parameter["name"] in _GREETED.findall(template["text"])
        is_file = parameter["type"] in _FILES
        return {
            **parameter,
            "key": key,
            "value": clean(self._posted.get(key, first_name(self._customer) if is_name else "")),
            "is_file": is_file,
            "blank": "0" if is_file else f"[{parameter['name'][:12]}]",
        }

"""A template as its author writes it: Meta's rules for it, and its conversion to and from Meta's."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from django.utils.translation import gettext as _

from conversations.whatsapp.content import is_public_https_url
from conversations.whatsapp.templates import MAX_LENGTH, MEDIA_FORMATS, PLACEHOLDER, Layout, placeholders

MAX_HEADER, MAX_BODY, MAX_URL = MAX_LENGTH["header"], MAX_LENGTH["body"], MAX_LENGTH["url"]
MAX_NAME, MAX_FOOTER, MAX_LABEL = 512, 60, 25
MAX_COUPON = 15  # For the example. Meta's pages say both 15 and 20, and a sent code may have 20.
MAX_BUTTONS = 10
MOST_OF_KIND = {"QUICK_REPLY": MAX_BUTTONS, "URL": 2, "PHONE_NUMBER": 1, "COPY_CODE": 1}

Json = dict[str, Any]
Problem = tuple[str, str]  # The field, and what is wrong with it


@dataclass(frozen=True)
class Button:
    kind: str
    label: str = ""
    value: str = ""  # The URL, the phone, or an example of the code


@dataclass(frozen=True)
class Draft:
    name: str
    language: str
    category: str
    header_format: str = ""
    header: str = ""
    body: str = ""
    footer: str = ""
    buttons: Mapping[int, Button] = field(default_factory=dict)  # By row of the form, which may have gaps
    examples: Mapping[str, str] = field(default_factory=dict)  # By the keys of `variables`

    @property
    def is_one_time_code(self) -> bool:
        """Meta supplies the text of an authentication template."""
        return self.category == "AUTHENTICATION"

    @property
    def needs_sample(self) -> bool:
        return self.header_format in MEDIA_FORMATS and not self.is_one_time_code

    @property
    def texts(self) -> dict[str, str]:
        """The texts that may hold variables, by component."""
        if self.is_one_time_code:
            return {}
        links = {f"button{row}": button.value for row, button in self.buttons.items() if button.kind == "URL"}
        return {"header": self.header if self.header_format == "TEXT" else "", "body": self.body, **links}

    @property
    def variables(self) -> dict[str, tuple[str, str]]:
        """The component and name of each variable, by a key such as `body_1`."""
        return {
            f"{part}_{name}": (part, name) for part, text in self.texts.items() for name in placeholders(text)
        }

    @property
    def is_named(self) -> bool:
        return any(
            not name.isdecimal() for part, name in self.variables.values() if part in ("header", "body")
        )

    def filled(self, part: str) -> str:
        return PLACEHOLDER.sub(
            lambda match: self.examples.get(f"{part}_{match[1]}") or match[0], self.texts.get(part, "")
        )


def problems(draft: Draft) -> list[Problem]:
    found = []
    if not draft.name:
        found.append(("name", _("Give the template a name.")))
    elif not re.fullmatch(rf"[a-z0-9_]{{1,{MAX_NAME}}}", draft.name):
        found.append(("name", _("The name takes only lowercase letters without accents, digits and _.")))
    if draft.is_one_time_code:
        return found
    found += [*_header_problems(draft), *_body_problems(draft), *_button_problems(draft)]
    found += _too_long("footer", _("The footer"), draft.footer, MAX_FOOTER)
    if "{{" in draft.footer or "\n" in draft.footer:
        found.append(("footer", _("The footer is one line, with no variables.")))
    for key, (_part, name) in draft.variables.items():
        if not draft.examples.get(key):
            found.append((f"example_{key}", _("Meta needs an example for {{%s}}.") % name))
    return found


def _too_long(name: str, subject: str, text: str, limit: int) -> Iterator[Problem]:
    if len(text) > limit:
        message = _("%(name)s has %(length)d characters; the limit is %(limit)d.")
        yield name, message % {"name": subject, "length": len(text), "limit": limit}


def _header_problems(draft: Draft) -> Iterator[Problem]:
    if draft.header_format != "TEXT":
        return
    if not draft.header.strip():
        yield "header", _("Write the header, or choose to have none.")
    if re.search(r"[\n*~`\U0001F000-\U0001FAFF]", draft.header):
        yield "header", _("The header is one line, with no emoji or formatting.")
    if len(PLACEHOLDER.findall(draft.header)) > 1:
        yield "header", _("The header takes one variable at most.")
    yield from _too_long("header", _("The header"), draft.header, MAX_HEADER)
    yield from _variable_problems(draft, "header")


def _body_problems(draft: Draft) -> Iterator[Problem]:
    if not draft.body:
        yield "body", _("Write the message.")
    if draft.body.startswith("{{") or draft.body.endswith("}}"):
        yield "body", _("The message cannot start or end with a variable.")
    if re.search(r"\}\}\s*\{\{", draft.body):
        yield "body", _("Put a word between two variables.")
    yield from _too_long("body", _("The message"), draft.body, MAX_BODY)
    yield from _variable_problems(draft, "body")


def _variable_problems(draft: Draft, part: str) -> Iterator[Problem]:
    text = draft.texts[part]
    names = placeholders(text)
    if re.search(r"\{\{|\}\}", re.sub(r"\{\{([a-z_]+|[0-9]{1,3})\}\}", "-", text)):
        yield part, _("Write a variable as {{1}} or {{first_name}}: a number, or lowercase letters and _.")
    elif draft.is_named and any(name.isdecimal() for name in names):
        yield part, _("Use either numbers or names for the variables, not both.")
    elif not draft.is_named and names != [str(number + 1) for number in range(len(names))]:
        yield part, _("Number the variables from {{1}}, with no gaps. The header has its own {{1}}.")


def _button_problems(draft: Draft) -> Iterator[Problem]:
    seen: Counter[str] = Counter()
    for row, button in draft.buttons.items():
        seen[button.kind] += 1
        if seen[button.kind] > (most := MOST_OF_KIND[button.kind]):
            yield f"button{row}_kind", _("A template takes at most %d of this kind of button.") % most
        if button.kind != "COPY_CODE":
            if not button.label or "{{" in button.label:
                yield f"button{row}_label", _("A button needs a label, with no variables.")
            yield from _too_long(f"button{row}_label", _("The label"), button.label, MAX_LABEL)
        if words := _value_problem(button):
            yield f"button{row}_value", words
    if len(list(groupby(button.kind == "QUICK_REPLY" for button in draft.buttons.values()))) > 2:
        yield f"button{max(draft.buttons)}_kind", _("Keep the quick replies together, first or last.")


def _value_problem(button: Button) -> str:
    if button.kind == "URL":
        fixed = button.value.removesuffix("{{1}}")
        if "{{" in fixed or "}}" in fixed:
            return _("A link takes one variable, {{1}}, at its end.")
        if len(button.value) > MAX_URL or not is_public_https_url(fixed):
            return _("The link must be a public HTTPS URL of up to %d characters.") % MAX_URL
    if button.kind == "PHONE_NUMBER" and not re.fullmatch(r"\+[0-9]{6,19}", _dialled(button)):
        return _("Write the phone with + and its country code.")
    if button.kind == "COPY_CODE" and not 0 < len(button.value) <= MAX_COUPON:
        return _("Give an example of the code, of up to %d characters.") % MAX_COUPON
    return ""


def _dialled(button: Button) -> str:
    return re.sub(r"[ ()-]", "", button.value)


def to_meta(draft: Draft, sample_handle: str = "") -> Json:
    """The request body for creating or editing the template."""
    if draft.is_one_time_code:
        copy = {"type": "OTP", "otp_type": "COPY_CODE"}
        body = {"type": "BODY", "add_security_recommendation": True}
        return {"components": [body, {"type": "BUTTONS", "buttons": [copy]}]}
    parts: list[Json] = []
    if draft.header_format == "TEXT":
        parts.append({"type": "HEADER", "format": "TEXT", **_text_part(draft, "header")})
    elif draft.header_format:
        example = {"header_handle": [sample_handle]}
        parts.append({"type": "HEADER", "format": draft.header_format, "example": example})
    parts.append({"type": "BODY", **_text_part(draft, "body")})
    if draft.footer:
        parts.append({"type": "FOOTER", "text": draft.footer})
    if draft.buttons:
        parts.append({"type": "BUTTONS", "buttons": [_button(draft, row) for row in draft.buttons]})
    return {"parameter_format": "NAMED" if draft.is_named else "POSITIONAL", "components": parts}


def _text_part(draft: Draft, part: str) -> Json:
    text = draft.texts[part]
    examples = {name: draft.examples[f"{part}_{name}"] for name in placeholders(text)}
    if not examples:
        return {"text": text}
    if draft.is_named:
        named = [{"param_name": name, "example": value} for name, value in examples.items()]
        return {"text": text, "example": {f"{part}_text_named_params": named}}
    values = list(examples.values())
    return {"text": text, "example": {f"{part}_text": [values] if part == "body" else values}}


def _button(draft: Draft, row: int) -> Json:
    button = draft.buttons[row]
    if button.kind == "COPY_CODE":
        return {"type": button.kind, "example": button.value}
    wire: Json = {"type": button.kind, "text": button.label}
    if button.kind == "PHONE_NUMBER":
        wire["phone_number"] = _dialled(button)
    elif button.kind == "URL":
        wire["url"] = button.value
        if placeholders(button.value):
            wire["example"] = [draft.filled(f"button{row}")]
    return wire


def from_meta(name: str, language: str, category: str, components: Sequence[Json]) -> Draft:
    layout = Layout(components, category)
    examples: dict[str, str] = {}
    for component in components:
        part, given = str(component.get("type")).lower(), component.get("example") or {}
        values = given.get(f"{part}_text") or []
        for number, value in enumerate(values[0] if values and part == "body" else values, start=1):
            examples[f"{part}_{number}"] = value
        for item in given.get(f"{part}_text_named_params") or []:
            examples[f"{part}_{item['param_name']}"] = item["example"]
    buttons = {}
    for row, wire in enumerate(layout.buttons, start=1):
        given = wire.get("example") or ""
        example = given[0] if isinstance(given, list) else given
        value = wire.get("url") or wire.get("phone_number") or example
        buttons[row] = Button(wire["type"], wire.get("text") or "", value)
        if wire["type"] == "URL" and example:
            examples[f"button{row}_1"] = example.removeprefix(value.partition("{{")[0])
    header_format = layout.header_format if layout.header or layout.header_format != "TEXT" else ""
    return Draft(
        name, language, category, header_format, layout.header, layout.body, layout.footer, buttons, examples
    )

"""What Meta checks when a template is created or edited."""

import re
from collections.abc import Mapping
from itertools import groupby

from conversations.sandbox.rules.fields import child, children, choice, require, text
from conversations.sandbox.rules.template_values import VARIABLE
from conversations.sandbox.state import Json

_MOST_BUTTONS = {"QUICK_REPLY": 10, "URL": 2, "PHONE_NUMBER": 1, "COPY_CODE": 1, "REQUEST_CONTACT_INFO": 1}
_HANDLE_TYPES = {"IMAGE": "image/", "VIDEO": "video/", "DOCUMENT": "application/pdf"}
_TTL = {"AUTHENTICATION": (30, 900), "UTILITY": (30, 43200), "MARKETING": (43200, 2592000)}
_OTP_WORDING = {
    "es": "Tu código de verificación es *{{1}}*.",
    "pt": "Seu código de verificação é *{{1}}*.",
    "en": "*{{1}}* is your verification code.",
}


def checked(draft: Json, handles: Mapping[str, str]) -> Json:
    """The template as Meta would keep it."""
    name, language = text(draft, "name", 512), text(draft, "language")
    require(re.fullmatch(r"[a-z0-9_]+", name), "The name takes only lowercase letters, digits and _.")
    require(re.fullmatch(r"[a-z]{2,3}(_[A-Z]{2})?", language), f"Language {language} is not supported.")
    category = choice(draft, "category", _TTL)
    parameter_format = choice(draft, "parameter_format", ("POSITIONAL", "NAMED"), "POSITIONAL")
    components = [
        {**component, "type": choice(component, "type", ("HEADER", "BODY", "FOOTER", "BUTTONS"))}
        for component in children(draft, "components", 1)
    ]
    parts = {component["type"]: component for component in components}
    require(len(parts) == len(components), "A template takes each type of component only once.")
    require("BODY" in parts, "A template needs a BODY component.")
    if category == "AUTHENTICATION":
        components = _authentication_components(parts, language)
    else:
        _check_parts(parts, parameter_format == "NAMED", handles)
    template: Json = {
        "name": name,
        "language": language,
        "category": category,
        "parameter_format": parameter_format,
        "components": components,
    }
    if (ttl := draft.get("message_send_ttl_seconds")) is not None:
        least, most = _TTL[category]
        require(isinstance(ttl, int) and least <= ttl <= most, f"The TTL must be from {least} to {most}.")
        template["message_send_ttl_seconds"] = ttl
    return template


def _check_parts(parts: dict[str, Json], named: bool, handles: Mapping[str, str]) -> None:
    body = text(parts["BODY"], "text", 1024).strip()
    _check_variables(parts["BODY"], "body_text", named)
    require(not body.startswith("{{") and not body.endswith("}}"), "Variables can't start or end the body.")
    require(not re.search(r"\}\}\s*\{\{", body), "Two variables can't be side by side.")
    if header := parts.get("HEADER"):
        form = header["format"] = choice(header, "format", ("TEXT", "LOCATION", *_HANDLE_TYPES))
        if form == "TEXT":
            require(len(VARIABLE.findall(text(header, "text", 60))) <= 1, "A header takes one variable.")
            _check_variables(header, "header_text", named)
        elif form != "LOCATION":
            given = child(header, "example").get("header_handle")
            mime_type = handles.get(str(given[0]), "") if isinstance(given, list) and given else ""
            details = f"The header needs the handle of an uploaded {form.lower()} as its example."
            require(mime_type.startswith(_HANDLE_TYPES[form]), details, 131009)
    if footer := parts.get("FOOTER"):
        require("{{" not in text(footer, "text", 60), "A footer takes no variables.")
    if "BUTTONS" in parts:
        _check_buttons(children(parts["BUTTONS"], "buttons", 1, 10))


def _check_variables(component: Json, example_key: str, named: bool) -> None:
    names = set(VARIABLE.findall(component["text"]))
    require("{{" not in VARIABLE.sub("", component["text"]), "A variable is malformed.")
    if not names:
        return
    if named:
        well_named = all(re.fullmatch(r"[a-z_][a-z0-9_]*", name) for name in names)
        require(well_named, "Named variables take only lowercase letters, digits and _.")
        examples = children(child(component, "example"), f"{example_key}_named_params")
        complete = {text(item, "param_name") for item in examples if text(item, "example")} == names
    else:
        in_sequence = names == {str(number + 1) for number in range(len(names))}
        require(in_sequence, "Positional variables must run in sequence from {{1}}.")
        values = child(component, "example").get(example_key)
        if example_key == "body_text":
            values = values[0] if isinstance(values, list) and values else None
        complete = isinstance(values, list) and len(values) == len(names) and all(values)
    require(complete, f"Every variable of the {component['type']} needs one example.")


def _check_buttons(buttons: list[Json]) -> None:
    for button in buttons:
        kind = button["type"] = choice(button, "type", _MOST_BUTTONS)
        text(button, "text", 25, optional=kind in ("COPY_CODE", "REQUEST_CONTACT_INFO"))
        if kind == "PHONE_NUMBER":
            text(button, "phone_number", 20)
        elif kind == "COPY_CODE":
            require(button.get("example"), "A copy code button needs an example.")
        elif kind == "URL":
            url = text(button, "url", 2000)
            require(url.startswith(("http://", "https://")), "Param url is not a valid URI.")
            if variable := VARIABLE.search(url):
                require(variable.end() == len(url), "A URL takes one variable, at its end.")
                require(button.get("example"), "A URL with a variable needs an example.")
    kinds = [button["type"] for button in buttons]
    for kind, most in _MOST_BUTTONS.items():
        require(kinds.count(kind) <= most, f"A template takes at most {most} {kind} buttons.")
    groups = list(groupby(kind == "QUICK_REPLY" for kind in kinds))
    require(len(groups) <= 2, "Quick replies must sit together, before or after the other buttons.")


def _authentication_components(parts: dict[str, Json], language: str) -> list[Json]:
    require("text" not in parts["BODY"], "The wording of an authentication template is fixed.")
    (button,) = children(parts.get("BUTTONS", {}), "buttons", 1, 1)
    choice(button, "type", ("OTP",))
    read_back = {
        "type": "URL",
        "text": text(button, "text", 25, optional=True) or "Copy code",
        "url": "https://www.whatsapp.com/otp/code/?otp_type=COPY_CODE&code=otp{{1}}",
    }
    wording = _OTP_WORDING.get(language[:2], _OTP_WORDING["en"])
    return [
        {"type": "BODY", "text": wording, "example": {"body_text": [["123456"]]}},
        {"type": "BUTTONS", "buttons": [read_back]},
    ]

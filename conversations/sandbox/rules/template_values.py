"""Checks the values of a template send, and fills them in as the customer sees them."""

import re

from conversations.sandbox.errors import GraphError
from conversations.sandbox.rules.fields import child, children, choice, require, text
from conversations.sandbox.rules.media import MediaCheck
from conversations.sandbox.rules.messages import check_location
from conversations.sandbox.state import Json, Waba, template_key

VARIABLE = re.compile(r"\{\{\s*(\w+)\s*\}\}")
_BAD_SPACING = re.compile(r"[\n\r\t]| {5}")
_UNUSABLE = {"PAUSED": 132015, "DISABLED": 132016}


def find_sendable(waba: Waba, content: Json) -> Json:
    name, language = text(content, "name", 512), text(child(content, "language"), "code")
    template = waba.templates.get(template_key(name, language))
    if template and template["status"] in _UNUSABLE:
        raise GraphError(_UNUSABLE[template["status"]])
    if not template or template["status"] != "APPROVED":
        raise GraphError(132001, f"template name ({name}) does not exist in {language}")
    return template


def fill(template: Json, content: Json, check_media: MediaCheck) -> Json:
    given = _given_values(content)
    named = str(template.get("parameter_format")).upper() == "NAMED"
    shown: Json = {"name": template["name"]}
    for component in template["components"]:
        kind, wording = component["type"].upper(), component.get("text", "")
        if kind == "HEADER" and (form := component.get("format", "TEXT").lower()) != "text":
            shown["header"] = _media_header(form, given.pop("header", []), check_media)
        elif kind == "HEADER":
            filled = _fill_text("header", wording, given.pop("header", []), named, 60)
            shown["header"] = {"type": "text", "text": filled}
        elif kind == "BODY":
            values = given.pop("body", [])
            shown["body"] = _fill_text("body", wording, values, named, 1024)
            if template["category"] == "AUTHENTICATION" and values:
                require(len(_value(values[0])) <= 15, "The code must be at most 15 characters.", 132018)
        elif kind == "FOOTER":
            shown["footer"] = wording
        elif kind == "BUTTONS":
            shown["buttons"] = [
                _fill_button(index, button, given)
                for index, button in enumerate(component.get("buttons", []))
            ]
    for place, values in given.items():
        require(not values, f"{place}: the template takes no parameters here", 132000)
    return shown


def _given_values(content: Json) -> dict[str, list[Json]]:
    given: dict[str, list[Json]] = {}
    for component in children(content, "components"):
        place = choice(component, "type", ("header", "body", "button"))
        if place == "button":
            sub_type = choice(component, "sub_type", ("quick_reply", "url", "copy_code"))
            require("index" in component, "The parameter index is required.")
            place = f"{sub_type} button {component['index']}"
        require(place not in given, f"{place}: given twice")
        given[place] = children(component, "parameters")
    return given


def _value(parameter: Json) -> str:
    kind = parameter.get("type")
    if kind in ("currency", "date_time"):
        return text(child(parameter, kind), "fallback_value")
    require(kind == "text", f"Format mismatch, expected TEXT, received {kind}", 132012)
    value = parameter.get("text")
    if not isinstance(value, str) or not value:
        raise GraphError(131008, "Parameter of type text is missing text value")
    if _BAD_SPACING.search(value):
        details = "Param text cannot have new-line/tab characters or more than 4 consecutive spaces"
        raise GraphError(132018, details)
    return value


def _fill_text(place: str, wording: str, parameters: list[Json], named: bool, limit: int) -> str:
    names = set(VARIABLE.findall(wording))
    if len(parameters) != len(names):
        counts = f"({len(parameters)}) does not match the expected number of params ({len(names)})"
        raise GraphError(132000, f"{place}: number of localizable_params {counts}")
    if named:
        values = {text(parameter, "parameter_name"): _value(parameter) for parameter in parameters}
        require(values.keys() == names, f"{place}: expected the parameters {sorted(names)}")
    else:
        by_position = all(parameter.get("parameter_name") is None for parameter in parameters)
        require(by_position, f"{place}: this template takes positional parameters", 132012)
        in_order = sorted(names, key=lambda name: (len(name), name))
        values = dict(zip(in_order, map(_value, parameters), strict=True))
    filled = VARIABLE.sub(lambda match: values[match[1]], wording)
    require(len(filled) <= limit, f"{place}: the filled-in text is over {limit} characters", 132005)
    return filled


def _media_header(form: str, parameters: list[Json], check_media: MediaCheck) -> Json:
    matches = len(parameters) == 1 and parameters[0].get("type") == form
    require(matches, f"header: Format mismatch, expected {form.upper()}", 132012)
    content = child(parameters[0], form)
    if form == "location":
        check_location(content)
    else:
        check_media(form, content)
    return {"type": form, form: content}


def _fill_button(index: int, button: Json, given: dict[str, list[Json]]) -> Json:
    kind = button["type"].lower()
    parameters = given.pop(f"{kind} button {index}", [])
    shown = {"type": kind, "text": button.get("text", "")}
    takes_value = kind == "copy_code" or (kind == "url" and "{{" in button.get("url", ""))
    where = f"buttons: Button at index {index} of type {kind}"
    require(parameters or not takes_value, f"{where} requires a parameter", 131008)
    most = 1 if takes_value or kind == "quick_reply" else 0
    require(len(parameters) <= most, f"{where} takes at most {most} parameters", 132000)
    if kind == "quick_reply":
        shown["payload"] = text(parameters[0], "payload", 256) if parameters else shown["text"]
    elif kind == "url":
        suffix = _value(parameters[0]) if parameters else ""
        shown["url"] = VARIABLE.sub(lambda _: suffix, button.get("url", ""))
    elif kind == "copy_code":
        shown["text"] = text(parameters[0], "coupon_code", 20)
    return shown

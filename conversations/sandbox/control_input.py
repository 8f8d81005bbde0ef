"""Checks control requests. A misspelt field is refused, or a test would rehearse the wrong thing."""

import json
from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

from aiohttp import web
from yarl import URL

from conversations.sandbox.errors import ControlError
from conversations.sandbox.state import Json


class Rule(NamedTuple):
    wanted: str
    accepts: Callable[[Any], object]


def one_of(*options: object) -> Rule:
    return Rule("one of " + ", ".join(map(str, options)), lambda value: value in options)


def between(least: float, most: float, *, whole: bool = False) -> Rule:
    types = (int,) if whole else (int, float)
    wanted = f"a {'whole ' if whole else ''}number from {least} to {most}"
    return Rule(wanted, lambda value: type(value) in types and least <= value <= most)


def list_of(rule: Rule) -> Rule:
    wanted = f"a list, each item {rule.wanted}"
    return Rule(wanted, lambda value: isinstance(value, list) and all(map(rule.accepts, value)))


def _is_url(value: Any) -> bool:
    try:
        return value == "" or (URL(value).scheme in ("http", "https") and bool(URL(value).host))
    except (TypeError, ValueError):
        return False


def _has_text(value: Any, *keys: str) -> bool:
    return isinstance(value, dict) and all(isinstance(value.get(key), str) for key in keys)


def _is_component(value: Any) -> object:
    return (
        _has_text(value, "type")
        and _has_text({"text": "", "format": "", **value}, "text", "format")
        and (value["type"].upper() != "BUTTONS" or _BUTTONS.accepts(value.get("buttons")))
    )


def _is_template(value: Any) -> object:
    return (
        _has_text(value, "name", "language")
        and _has_text({"status": "", "category": "", **value}, "status", "category")
        and list_of(Rule("a component", _is_component)).accepts(value.get("components", []))
    )


TEXT = Rule("text", lambda value: isinstance(value, str))
WORD = Rule("text that is not empty", lambda value: isinstance(value, str) and value)
FLAG = Rule("true or false", lambda value: isinstance(value, bool))
OBJECT = Rule("an object", lambda value: isinstance(value, dict))
ANYTHING = Rule("anything", lambda value: True)
HTTP_URL = Rule("an http or https URL, or empty", _is_url)
TEMPLATE = Rule("a template in Meta's shape, with name, language and components", _is_template)
SECONDS = between(0, 3600)
CHANCE = between(0, 1)
_BUTTONS = list_of(Rule("a button", lambda value: _has_text(value, "type")))


async def read(
    request: web.Request,
    rules: Mapping[str, Rule],
    required: Collection[str] = (),
    nullable: Collection[str] = (),
) -> Json:
    """The request's fields. A null counts as left out, except where it has a meaning."""
    try:
        # Unlike orjson this takes lone surrogates, which a test may want a customer to send.
        body = json.loads(await request.read())
    except ValueError:
        body = None
    if not isinstance(body, dict):
        raise ControlError("The body must be a JSON object.")
    for key, value in body.items():
        if key not in rules:
            raise ControlError(f"Unknown field {key}. The fields are: {', '.join(rules)}.")
        if value is not None and not rules[key].accepts(value):
            raise ControlError(f"{key} must be {rules[key].wanted}.")
    for key in required:
        if body.get(key) is None:
            raise ControlError(f"{key} is required.")
    return {key: value for key, value in body.items() if value is not None or key in nullable}

"""Words a validation error in the user's language, from what the field's schema allows."""

from django.utils.translation import gettext as _
from pydantic_core import ErrorDetails

from conversations.services.common.refusals import Invalid, missing, too_long
from conversations.services.common.schemas import Schema


def explain(error: ErrorDetails, schema: Schema, name: str = "") -> Invalid:
    """The message starts with the field's path, such as `buttons[1].title`."""
    field = name
    for step in error["loc"]:
        if isinstance(step, int):
            name, schema = f"{name}[{step}]", schema["items"]
        else:
            name, schema = f"{name}.{step}".lstrip("."), schema["properties"][step]
            field = name
    if error["type"] == "missing" or error["input"] is None:
        return missing(name)
    if error["type"] == "string_too_long":
        return too_long(name, str(error["input"]), schema["maxLength"])
    limits = {
        "choices": ", ".join(schema.get("enum", ())),
        "lowest": schema.get("minimum", schema.get("minItems", 1)),
        "highest": schema.get("maximum", schema.get("maxItems")),
    }
    return Invalid(field, _requirement(schema) % {"name": name, **limits})


def _requirement(schema: Schema) -> str:
    match schema:
        case {"enum": _choices}:
            return _("%(name)s must be one of: %(choices)s.")
        case {"format": "uuid"}:
            return _("%(name)s must be a UUID.")
        case {"format": "date-time"}:
            return _("%(name)s must be a time with its zone, such as 2027-01-02T15:00:00Z.")
        case {"format": "date"}:
            return _("%(name)s must be a date, such as 2027-01-02.")
        case {"format": "binary"}:
            return _("%(name)s must be a file.")
        case {"type": "boolean"}:
            return _("%(name)s must be true or false.")
        case {"type": "integer"}:
            return _("%(name)s must be a whole number from %(lowest)d to %(highest)d.")
        case {"type": "number"}:
            return _("%(name)s must be a number from %(lowest)d to %(highest)d.")
        case {"type": "array"}:
            return _("%(name)s must be a list of %(lowest)d to %(highest)d.")
    return _("%(name)s takes only text.")

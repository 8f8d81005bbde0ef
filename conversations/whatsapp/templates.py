"""What values a template needs, and the message that it becomes with them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from django.utils.translation import gettext as _

from conversations.whatsapp.content import (
    MAX_FILENAME,
    Content,
    InvalidContent,
    is_media_id,
    is_public_https_url,
)

PLACEHOLDER = re.compile(r"\{\{\s*(\w+)\s*\}\}")
MEDIA_FORMATS = ("IMAGE", "VIDEO", "DOCUMENT")
MAX_LENGTH = {"header": 60, "body": 1024, "url": 2000, "coupon_code": 20, "code": 15}
_BUTTONS_WITHOUT_VALUE = ("QUICK_REPLY", "PHONE_NUMBER", "VOICE_CALL", "REQUEST_CONTACT_INFO")
_BUTTONS = (*_BUTTONS_WITHOUT_VALUE, "URL", "COPY_CODE", "OTP")


@dataclass(frozen=True)
class Parameter:
    name: str  # Unique in its template
    component: str  # header, body or button
    type: str  # text, image, video, document, url, coupon_code or code
    placeholder: str = ""
    button: int | None = None


class Layout:
    """A template's parsed components and the parameters that they need."""

    def __init__(self, components: Sequence[Mapping[str, Any]], category: str) -> None:
        parts = {str(part.get("type")).upper(): part for part in components}
        header = parts.pop("HEADER", {})
        self.header_format = str(header.get("format", "TEXT")).upper()
        self.header: str = header.get("text") or ""
        self.body: str = parts.pop("BODY", {}).get("text") or ""
        self.footer: str = parts.pop("FOOTER", {}).get("text") or ""
        self.buttons = [
            {**button, "type": str(button.get("type")).upper()}
            for button in parts.pop("BUTTONS", {}).get("buttons") or []
        ]
        self.is_one_time_code = category == "AUTHENTICATION"
        if self.is_one_time_code and not self.body:
            self.body = "{{1}}"
        # A template with parts that we cannot fill in is listed, but never sent.
        self.unsupported = [
            *parts,
            *([f"{self.header_format} header"] if self.header_format not in ("TEXT", *MEDIA_FORMATS) else []),
            *(f"{button['type']} button" for button in self.buttons if button["type"] not in _BUTTONS),
        ]
        self.parameters = self._find_parameters()

    def _find_parameters(self) -> list[Parameter]:
        in_body = placeholders(self.body)
        if self.is_one_time_code:
            return [Parameter("code", "body", "code", in_body[0] if in_body else "1")]
        found = []
        if self.header_format in MEDIA_FORMATS:
            found.append(Parameter("header", "header", self.header_format.lower()))
        for key in placeholders(self.header):
            name = f"header_{key}" if key.isdecimal() or key in in_body else key
            found.append(Parameter(name, "header", "text", key))
        found += [Parameter(key, "body", "text", key) for key in in_body]
        for index, button in enumerate(self.buttons):
            if button["type"] == "COPY_CODE":
                found.append(Parameter("coupon_code", "button", "coupon_code", button=index))
            elif button["type"] == "URL" and (keys := placeholders(button.get("url") or "")):
                found.append(Parameter(f"button_{index + 1}", "button", "url", keys[0], index))
        return found

    def fill(self, name: str, language: str, given: Sequence[str] | Mapping[str, str]) -> Content:
        if self.unsupported:
            raise InvalidContent(
                _("This template has a part that cannot be sent from here: %s.") % ", ".join(self.unsupported)
            )
        values = dict(zip(self.parameters, self._in_order(given), strict=True))
        for parameter, value in values.items():
            values[parameter] = _checked(parameter, value)
        template: dict[str, Any] = {"name": name, "language": {"code": language}}
        if components := self._components(values):
            template["components"] = components
        payload = {"name": name, "language": language, **self._as_shown(values)}
        return Content({"type": "template", "template": template}, payload)

    def _in_order(self, given: Sequence[str] | Mapping[str, str]) -> Sequence[str]:
        names = [parameter.name for parameter in self.parameters]
        if isinstance(given, Mapping):
            keys = [self._key_for(parameter, given) for parameter in self.parameters]
            missing = [key for key in keys if key not in given]
            extra = [key for key in given if key not in keys]
        else:
            missing, extra = names[len(given) :], list(given[len(names) :])
        if missing or extra:
            message = _("This template needs %(needed)d value(s) (%(names)s) and got %(given)d.") % {
                "needed": len(names),
                "names": ", ".join(names) or "-",
                "given": len(given),
            }
            if missing:
                message += " " + _("Missing: %s.") % ", ".join(missing)
            if extra and isinstance(given, Mapping):
                message += " " + _("Not in the template: %s.") % ", ".join(extra)[:200]
            raise InvalidContent(message)
        return [given[key] for key in keys] if isinstance(given, Mapping) else given

    def _key_for(self, parameter: Parameter, given: Mapping[str, str]) -> str:
        """A value is given by name or by placeholder, unless two components both have that {{1}}."""
        key = parameter.placeholder
        is_ambiguous = key.isdecimal() and sum(other.placeholder == key for other in self.parameters) > 1
        return (
            key
            if key and key in given and parameter.name not in given and not is_ambiguous
            else parameter.name
        )

    def _components(self, values: dict[Parameter, str]) -> list[dict[str, Any]]:
        components: list[dict[str, Any]] = []
        for part in ("header", "body"):
            if parameters := [_for_meta(p, value) for p, value in values.items() if p.component == part]:
                components.append({"type": part, "parameters": parameters})
        for parameter, value in values.items():
            if parameter.component == "button" or (parameter.type == "code" and self.buttons):
                components.append(
                    {
                        "type": "button",
                        "sub_type": "copy_code" if parameter.type == "coupon_code" else "url",
                        "index": str(parameter.button or 0),
                        "parameters": [_for_meta(parameter, value)],
                    }
                )
        return components

    def _as_shown(self, values: dict[Parameter, str]) -> dict[str, Any]:
        shown: dict[str, Any] = {}
        for part, text in (("header", self.header), ("body", self.body)):
            filled = _filled(text, {p.placeholder: v for p, v in values.items() if p.component == part})
            if len(filled) > MAX_LENGTH[part]:
                raise InvalidContent(
                    _("With these values the %(part)s has %(length)d characters; the limit is %(limit)d.")
                    % {"part": part, "length": len(filled), "limit": MAX_LENGTH[part]}
                )
            if filled:
                shown[part] = filled
        if self.footer:
            shown["footer"] = self.footer
        buttons = [
            {key: button[key] for key in ("type", "text", "url", "phone_number") if key in button}
            for button in self.buttons
        ]
        for parameter, value in values.items():
            if parameter.type.upper() in MEDIA_FORMATS:
                shown["header_type"] = parameter.type
                shown["media_id" if is_media_id(value) else "media_url"] = value
            elif parameter.button is not None:
                button = buttons[parameter.button]
                if parameter.type == "url":
                    button["url"] = _filled(button["url"], {parameter.placeholder: _url_suffix(value)})
                else:
                    button["coupon_code"] = value
        return {**shown, "buttons": buttons} if buttons else shown


def placeholders(text: str) -> list[str]:
    keys = list(dict.fromkeys(PLACEHOLDER.findall(text)))
    return sorted(keys, key=lambda key: (len(key), key)) if all(key.isdecimal() for key in keys) else keys


def _filled(text: str, values: dict[str, str]) -> str:
    return PLACEHOLDER.sub(lambda match: values.get(match[1], match[0]), text)


def _url_suffix(value: str) -> str:
    """Percent-encodes the value, but keeps existing escapes and the delimiters of a path or query."""
    return quote(re.sub(r"%(?![0-9A-Fa-f]{2})", "%25", value), safe="%/?=&#")


def _checked(parameter: Parameter, value: str) -> str:
    value = " ".join(value.split())
    if not value:
        raise InvalidContent(_("The value for %s is empty.") % parameter.name)
    if parameter.type.upper() in MEDIA_FORMATS and not (is_media_id(value) or is_public_https_url(value)):
        raise InvalidContent(_("The value for %s must be a media id or a public HTTPS URL.") % parameter.name)
    if (limit := MAX_LENGTH.get(parameter.type)) and len(value) > limit:
        raise InvalidContent(
            _("%(name)s has %(length)d characters; the limit is %(limit)d.")
            % {"name": parameter.name, "length": len(value), "limit": limit}
        )
    return value


def _file_name(url: str) -> str:
    return "".join(filter(str.isprintable, unquote(urlsplit(url).path.rpartition("/")[2])))[-MAX_FILENAME:]


def _for_meta(parameter: Parameter, value: str) -> dict[str, Any]:
    if parameter.type.upper() in MEDIA_FORMATS:
        media = {"id" if is_media_id(value) else "link": value}
        if parameter.type == "document" and "link" in media and (name := _file_name(value)):
            media["filename"] = name  # Else the customer sees "Untitled".
        return {"type": parameter.type, parameter.type: media}
    if parameter.type == "coupon_code":
        return {"type": "coupon_code", "coupon_code": value}
    if parameter.type == "url":
        return {"type": "text", "text": _url_suffix(value)}
    named = {} if parameter.placeholder.isdecimal() else {"parameter_name": parameter.placeholder}
    return {"type": "text", **named, "text": value}

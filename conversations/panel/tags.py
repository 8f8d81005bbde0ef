"""`{% load panel %}`: what every page of the panel may use."""

from functools import cache
from typing import Any

from django import template
from lucide.templatetags.lucide import lucide

from conversations.panel.access import tenants_of

register = template.Library()
register.filter(tenants_of)


@register.simple_tag
@cache
def icon(name: str) -> str:
    """Any name from lucide.dev/icons."""
    return lucide(name, size=None, aria_hidden="true", **{"class": "icon"})


@register.filter
def initials(name: Any) -> str:
    words = [word for word in str(name).partition("@")[0].split() if word[0].isalpha()]
    return "".join(word[0] for word in words[:2]).upper()

"""`{% load panel %}`: what every page of the panel may use."""

from functools import cache
from typing import Any

from django import template
from django.conf import settings
from django.urls import reverse
from lucide.templatetags.lucide import lucide

from conversations.panel import wording
from conversations.panel.formatting import whatsapp_html
from conversations.services.auth.users import tenants_of

HUES = 6  # Avatar colours in inbox.css

register = template.Library()
register.filter(tenants_of)
register.filter(whatsapp_html)
register.filter(wording.customer_name)
register.filter(wording.spaced_phone)
register.filter(wording.day_name)
register.filter(wording.day_and_time)
register.filter(wording.message_summary)
register.filter(wording.kind_icon)
register.filter(wording.reason_label)


@register.simple_tag
@cache
def icon(name: str) -> str:
    """Any name from lucide.dev/icons."""
    return lucide(name, size=None, aria_hidden="true", **{"class": "icon"})


@register.simple_tag(takes_context=True)
def panel_url(context: template.RequestContext, name: str, *args: Any) -> str:
    """Like `url`, for a page of the company that this one shows."""
    return reverse(f"panel:{name}", args=[context["request"].tenant.slug, *args])


@register.simple_tag
def sends_email() -> bool:
    return bool(settings.EMAIL_URL)


@register.filter
def initials(name: Any) -> str:
    words = [word for word in str(name).partition("@")[0].split() if word[0].isalpha()]
    return "".join(word[0] for word in words[:2]).upper()


@register.filter
def hue(row: Any) -> int:
    return row.id.int % HUES


@register.filter
def degrees(angle: float, hemispheres: str) -> str:
    """`hemispheres` holds the word for a positive angle and the word for a negative one."""
    return f"{abs(angle):.5f}° {hemispheres.split()[angle < 0]}"


@register.filter
def original_summary(payload: dict[str, Any]) -> str:
    """What was written, of a reply that a template replaced."""
    return wording.full_text(payload["original"]["message_type"], payload["original"]["payload"])


@register.filter
def pairs(answers: Any) -> list[tuple[str, Any]]:
    """Not `.items` in the template, which a customer's own key of that name would shadow."""
    return list(answers.items()) if isinstance(answers, dict) else []

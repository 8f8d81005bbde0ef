"""Fields and cells that several pages use."""

from datetime import datetime, timedelta
from typing import Any

from django import forms
from django.http import HttpRequest
from django.utils.formats import date_format
from django.utils.html import format_html
from django.utils.timesince import timesince
from django.utils.timezone import localtime
from django.utils.translation import gettext_lazy as _

from conversations import clock
from conversations.admin.scope import sees_several_tenants, tenants_of


class SecretField(forms.CharField):
    """Never sent back to the browser, even with an error."""

    def __init__(self, label: Any, **options: Any) -> None:
        widget = forms.PasswordInput({"autocomplete": "new-password"})
        super().__init__(label=label, max_length=2000, widget=widget, **options)


class MomentField(forms.DateTimeField):
    widget = forms.DateTimeInput({"type": "datetime-local", "step": 1}, format="%Y-%m-%dT%H:%M:%S")

    def to_python(self, value: Any) -> datetime | None:
        moment = super().to_python(value)
        if moment and not 2000 <= moment.year <= 2200:  # The ends of the calendar overflow in UTC.
            raise forms.ValidationError(self.error_messages["invalid"])
        return moment


class Checkboxes(forms.MultipleChoiceField):
    widget = forms.CheckboxSelectMultiple({"class": "choices"})


def tenant_field(request: HttpRequest) -> "forms.ModelChoiceField[Any]":
    """Nobody is asked to choose among one."""
    tenants = tenants_of(request)
    first_two = list(tenants[:2])
    return forms.ModelChoiceField(
        tenants,
        label=_("Company"),
        initial=first_two[0] if len(first_two) == 1 else None,
        widget=forms.Select if sees_several_tenants(request) else forms.HiddenInput,
    )


def badge(words: Any, tone: str = "") -> str:
    return format_html('<span class="badge {}">{}</span>', tone, words)


def code(text: Any) -> str:
    return format_html("<code>{}</code>", text)


def when(moment: datetime | None) -> str:
    return date_format(localtime(moment), "DATETIME_FORMAT") if moment else ""


def ago(moment: datetime | None) -> str:
    if moment is None:
        return str(_("Never"))
    is_recent = clock.now() - moment < timedelta(minutes=1)
    return str(_("Just now")) if is_recent else _("%s ago") % timesince(moment, depth=1)

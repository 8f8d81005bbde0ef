"""What users choose for themselves: their language, time zone and theme."""

from datetime import timedelta
from zoneinfo import available_timezones

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.utils import translation
from django.utils.translation import gettext_lazy as _

from conversations.models import User
from conversations.panel.access import PanelRequest, panel_view, redirect_to

THEME_COOKIE = "theme"  # A cookie, since the theme belongs to the device


def _zones() -> list[tuple[str, object]]:
    names = sorted(name for name in available_timezones() if "/" in name or name == "UTC")
    return [("", _("The company's")), *((name, name.replace("_", " ")) for name in names)]


class PreferencesForm(forms.ModelForm):
    language = forms.ChoiceField(
        label=_("Language"), choices=[("", _("The browser's")), *settings.LANGUAGES], required=False
    )
    time_zone = forms.ChoiceField(label=_("Time zone"), choices=_zones, required=False)
    theme = forms.ChoiceField(
        label=_("Theme"),
        choices=[("", _("The device's")), ("light", _("Light")), ("dark", _("Dark"))],
        required=False,
    )

    class Meta:
        model = User
        fields = ["name", "language", "time_zone"]
        labels = {"name": _("Your name")}


@panel_view()
def preferences(request: PanelRequest) -> HttpResponse:
    initial = {"theme": request.COOKIES.get(THEME_COOKIE, "")}
    form = PreferencesForm(request.POST or None, instance=request.user, initial=initial)
    if not form.is_valid():
        return render(request, "panel/preferences.html", {"form": form})
    user = form.save()
    with translation.override(user.language or translation.get_language_from_request(request)):
        messages.success(request, str(_("Preferences saved.")))
    response = redirect_to(request, "preferences")
    response.set_cookie(THEME_COOKIE, form.cleaned_data["theme"], max_age=timedelta(days=400), samesite="Lax")
    return response

from django.urls import path

from conversations.panel import inbox, preferences

app_name = "panel"
urlpatterns = [
    path("", inbox.inbox, name="inbox"),
    path("preferences/", preferences.preferences, name="preferences"),
    path("switch-company/", preferences.switch_tenant, name="switch_tenant"),
]

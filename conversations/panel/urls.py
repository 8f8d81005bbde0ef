from django.urls import include, path

from conversations.panel import campaigns, inbox, preferences, reports

app_name = "panel"
urlpatterns = [
    path("", inbox.inbox, name="inbox"),
    path("campaigns/", include(campaigns)),
    path("reports/", include(reports)),
    path("preferences/", preferences.preferences, name="preferences"),
    path("switch-company/", preferences.switch_tenant, name="switch_tenant"),
]

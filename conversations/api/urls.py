from django.urls import include, path, re_path

from conversations.api import campaigns, catalogue, conversations, events, notifications, reference, reports
from conversations.api.errors import no_such_path

routes = [
    *conversations.routes,
    *notifications.routes,
    *catalogue.routes,
    *events.routes,
    *campaigns.routes,
    *reports.routes,
    *reference.routes,
]
urlpatterns = [path("v1/", include(routes)), re_path("", no_such_path)]

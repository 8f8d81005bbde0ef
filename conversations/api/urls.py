from django.urls import include, path, re_path

from conversations.api import campaigns, conversations, reports
from conversations.api.errors import no_such_path

routes = [
    *conversations.routes,
    *campaigns.routes,
    *reports.routes,
]
urlpatterns = [path("v1/", include(routes)), re_path("", no_such_path)]

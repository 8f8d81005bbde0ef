from django.conf import settings
from django.urls import URLPattern, URLResolver, include, path
from django.views.generic import RedirectView

from conversations.panel import (
    actions,
    campaigns,
    composer,
    conversation,
    entrances,
    inbox,
    live,
    new_conversation,
    preferences,
    reports,
)

# Each address names its company, so that a request never depends on what another tab has chosen.
in_company: list[URLPattern | URLResolver] = [
    path("", inbox.inbox, name="inbox"),
    path("campaigns/", include(campaigns)),
    path("reports/", include(reports)),
    path("preferences/", preferences.preferences, name="preferences"),
    path("inbox/list/", inbox.conversation_list, name="list"),
    path("inbox/many/", actions.on_many, name="many"),
    path("inbox/new/", new_conversation.dialog, name="new"),
    path("inbox/start/", new_conversation.start, name="start"),
    path("inbox/messages/<uuid:message_id>/<slug:action>/", actions.on_message, name="message_action"),
    path("c/<uuid:conversation_id>/", inbox.inbox, name="conversation"),
    path("c/<uuid:conversation_id>/pane/", conversation.pane, name="pane"),
    path("c/<uuid:conversation_id>/update/", conversation.update, name="update"),
    path("c/<uuid:conversation_id>/older/", conversation.older, name="older"),
    path("c/<uuid:conversation_id>/media/<uuid:message_id>/", conversation.media, name="media"),
    path("c/<uuid:conversation_id>/send/", composer.send, name="send"),
    path("c/<uuid:conversation_id>/upload/", composer.upload, name="upload"),
    path("c/<uuid:conversation_id>/choose-template/", composer.choose_template, name="choose_template"),
    path("c/<uuid:conversation_id>/send-template/", composer.send_template, name="send_template"),
    path("c/<uuid:conversation_id>/<slug:action>/", actions.on_conversation, name="action"),
]

app_name = "panel"
urlpatterns = [
    path("", entrances.home, name="home"),
    path("campaigns/", entrances.home, {"page": "campaigns"}),
    path("reports/", entrances.home, {"page": "reports"}),
    path("c/<uuid:conversation_id>/", entrances.conversation),
    path("company/<slug:company>/", include(in_company)),
    path("live/<slug:company>/", live.poll, name="live"),  # The web server knows polls by their prefix.
    path("favicon.ico", RedirectView.as_view(url=f"{settings.STATIC_URL}panel/logo.svg")),
]

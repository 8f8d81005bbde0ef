from django.conf import settings
from django.urls import URLPattern, URLResolver, include, path
from django.views.generic import RedirectView

from conversations.panel import (
    actions,
    bulk,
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

in_conversation = [
    path("", inbox.inbox, name="conversation"),
    path("pane/", conversation.pane),
    path("update/", conversation.update),
    path("media/<uuid:message_id>/", conversation.media, name="media"),
    path("send/", composer.send),
    path("upload/", composer.upload),
    path("choose-template/", composer.choose_template, name="choose_template"),
    path("choose-place/", composer.choose_place, name="choose_place"),
    path("resend-after-template/", composer.resend_after_template, name="resend_after_template"),
    path("resolve/", actions.resolve),
    path("reopen/", actions.reopen, name="reopen"),
    path("retry/", actions.retry),
    path("<slug:action>/", actions.on_conversation),
]
# Each address names its company, so that a request never depends on what another tab has chosen.
in_company: list[URLPattern | URLResolver] = [
    path("", inbox.inbox, name="inbox"),
    path("campaigns/", include(campaigns)),
    path("reports/", include(reports)),
    path("preferences/", preferences.preferences, name="preferences"),
    path("inbox/list/", inbox.conversation_list, name="list"),
    path("inbox/new/", new_conversation.choose, name="new"),
    path("inbox/start/", new_conversation.start, name="start"),
    path("inbox/bulk/", bulk.confirm, name="bulk"),
    path("inbox/bulk/assign/", bulk.assign, name="bulk_assign"),
    path("inbox/bulk/resolve/", bulk.resolve, name="bulk_resolve"),
    path("inbox/bulk/reopen/", bulk.reopen, name="bulk_reopen"),
    path("c/<uuid:conversation_id>/", include(in_conversation)),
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

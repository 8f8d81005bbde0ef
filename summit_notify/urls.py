from allauth.account.decorators import secure_admin_login
from django.urls import include, path, re_path

from conversations.admin.site import site as admin_site
from conversations.inbound.views import meta_webhook
from mcp_endpoint.views import OAUTH_PATHS, mcp, no_oauth
from summit_notify.health import healthz
from summit_notify.metrics import metrics

urlpatterns = [
    re_path(r"^mcp/?$", mcp),
    re_path(OAUTH_PATHS, no_oauth),
    path("api/", include("conversations.api.urls")),
    re_path(r"^webhooks/meta/(?P<slug>[\w-]+)/?$", meta_webhook),
    re_path(r"^healthz/?$", healthz),
    re_path(r"^metrics/?$", metrics),
    path("accounts/", include("conversations.signin.urls")),
    path("admin/login/", secure_admin_login(admin_site.login)),
    path("admin/", admin_site.urls),
    path("", include("conversations.panel.urls")),
]

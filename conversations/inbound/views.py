"""Meta's webhook: check the signature, store the bytes, answer."""

import hmac
import time
from functools import lru_cache

from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from conversations.models import MetaApp
from conversations.services.numbers.webhook_queue import store_webhook


@lru_cache(maxsize=1024)
def _app(slug: str, as_of: float) -> MetaApp | None:
    return MetaApp.objects.filter(slug=slug).first()


@csrf_exempt
@require_http_methods(["GET", "POST"])
def meta_webhook(request: HttpRequest, slug: str) -> HttpResponse:
    # An app's secret never changes, so posts read it once a second. Its verify token may.
    now = time.monotonic()
    app = _app(slug, now // 1 if request.method == "POST" else now)
    if app is None:
        return _plain("No Meta app has this path.", 404)
    if request.method == "GET":
        query = request.GET
        if query.get("hub.mode") == "subscribe" and _same(
            query.get("hub.verify_token", ""), app.verify_token
        ):
            return _plain(query.get("hub.challenge", ""), 200)
        return _plain("The verify token is wrong.", 403)
    signature = "sha256=" + hmac.digest(app.secret.encode(), request.body, "sha256").hex()
    if not _same(request.META.get("HTTP_X_HUB_SIGNATURE_256", ""), signature):
        return _plain("The signature does not match the app secret.", 403)
    store_webhook(app.id, request.body)
    return _plain("", 200)


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(), expected.encode())


def _plain(text: str, status: int) -> HttpResponse:
    return HttpResponse(
        text, status=status, content_type="text/plain", headers={"X-Content-Type-Options": "nosniff"}
    )

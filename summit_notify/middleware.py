"""The first middleware. It lets requests from API clients skip all the others."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from django.http import HttpRequest
from django.urls import resolve

API_PATHS = ("/mcp", "/api/", "/webhooks/", "/healthz", "/metrics")

_resolve = lru_cache(maxsize=128)(resolve)


def skip_for_api_clients(get_response: Callable[[HttpRequest], Any]) -> Callable[[HttpRequest], Any]:
    """Calls the view at once. Clients that authenticate each request need no session or CSRF check."""

    def middleware(request: HttpRequest) -> Any:
        if not request.path_info.startswith(API_PATHS):
            return get_response(request)
        match = request.resolver_match = _resolve(request.path_info)
        response = match.func(request, *match.args, **match.kwargs)
        return response.render() if hasattr(response, "render") else response

    return middleware

"""The OpenAPI document, and the page that shows it."""

from functools import cache
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.urls import re_path
from django.views.decorators.http import require_safe
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.views import SpectacularSwaggerSplitView

from conversations.api.errors import json_response


@cache
def document() -> dict[str, Any]:
    schema = SchemaGenerator().get_schema(public=True)
    schema["paths"] = {path.rstrip("/"): item for path, item in schema["paths"].items()}
    schema["components"]["securitySchemes"] = {
        "bearer": {"type": "http", "scheme": "bearer", "description": "An API key, or an OIDC access token."},
        "header": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
    }
    return schema


@require_safe
def _document_view(request: HttpRequest) -> HttpResponse:
    return json_response(document())


_page = SpectacularSwaggerSplitView.as_view(url="/api/v1/openapi.json", authentication_classes=[])
routes = [re_path(r"^openapi\.json$", _document_view), re_path(r"^docs/?$", _page)]

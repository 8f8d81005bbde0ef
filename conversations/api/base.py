"""The view that every endpoint extends.

class Thing(ApiView):
    needs = {"GET": access.READ_OR_NOTIFY}

    @documented("Get a thing", schemas.Thing, query=schemas.ThingQuery)  # Other names are refused
    def get(self, request, id):  # `id` and `..._id` in the path arrive as UUIDs
        return json_response(things.describe(self.actor, id, self.query()))
"""

from contextlib import suppress
from functools import cached_property
from typing import Any

from django.http import HttpResponse, HttpResponseBase
from django.urls import URLPattern, re_path
from rest_framework import exceptions
from rest_framework.request import Request
from rest_framework.views import APIView

from conversations.api.access import Need
from conversations.api.errors import error_response
from conversations.api.openapi import MULTIPART, Inputs
from conversations.services.auth import rate_limit
from conversations.services.common.actors import Actor
from conversations.services.common.arguments import Arguments, missing
from conversations.services.common.refusals import Invalid
from conversations.text import load_json


class ApiView(APIView):
    needs: dict[str, Need]  # For each HTTP method
    actor: Actor

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        """There is one format and one version, so nothing is negotiated."""
        if request.auth is None:
            raise exceptions.NotAuthenticated
        self.actor = request.auth
        if (caller := self.actor.api_key or self.actor.user) and (wait := rate_limit.seconds_to_wait(caller)):
            raise exceptions.Throttled(wait)

    def dispatch(self, request: Any, *args: Any, **kwargs: Any) -> HttpResponseBase:
        self.request = Request(request, authenticators=self.get_authenticators())
        method = "GET" if request.method == "HEAD" else request.method
        try:
            self.initial(self.request)
            if method not in self.needs:
                response = error_response(exceptions.MethodNotAllowed(method))
                response["Allow"] = ", ".join(self.needs)
                return response
            self.needs[method].check(self.actor)
            path = Arguments(kwargs)
            ids = {name: path.required_uuid(name) for name in kwargs}
            handler = getattr(self, method.lower())
            self._refuse_unknown_names(handler.inputs)
            return handler(self.request, **ids)
        except Exception as fault:
            return error_response(fault)

    def _refuse_unknown_names(self, inputs: Inputs) -> None:
        request = self.request._request
        inputs.query.check_pairs(request.GET, "query parameter")
        if inputs.is_form or (request.content_type == MULTIPART and not inputs.body.names):
            inputs.body.check_pairs(request.POST, "field")
            inputs.body.check_pairs(request.FILES, "field")
        else:
            inputs.body.check_object(self.json)

    def query(self) -> Arguments:
        return Arguments(self.request._request.GET)

    def body(self) -> Arguments:
        """The JSON object, with the Idempotency-Key header as its `idempotency_key`."""
        given, header = self.json, self.request._request.META.get("HTTP_IDEMPOTENCY_KEY")
        if header:
            # Django reads a header as Latin-1, as Python's and Node's clients write it. curl writes UTF-8.
            with suppress(UnicodeError):
                header = header.encode("latin-1").decode()
        if header and given.get("idempotency_key") not in (None, "", header):
            raise Invalid("idempotency_key", "idempotency_key differs from the Idempotency-Key header.")
        return Arguments({**given, "idempotency_key": header} if header else given)

    @cached_property
    def json(self) -> dict[str, Any]:
        """Whatever the Content-Type says: curl's default is that of a form."""
        try:
            given = load_json(self.request._request.body or b"{}")
        except ValueError as fault:
            raise Invalid("body", f"The body is not valid JSON: {fault}", code="invalid_json") from None
        if not isinstance(given, dict):
            raise Invalid("body", "The body must be a JSON object.", code="invalid_json")
        return given

    def form(self) -> Arguments:
        """The text fields of a multipart body."""
        return Arguments(self.request._request.POST)

    def file(self, name: str = "file") -> Any:
        if (file := self.request._request.FILES.get(name)) is None:
            raise Invalid(name, f"{missing(name)} Send it as multipart/form-data.")
        return file


def route(path: str, view: type[APIView]) -> URLPattern:
    """`things/{id}`, with or without a final slash."""
    return re_path("^" + path.replace("{", "(?P<").replace("}", ">[^/]+)") + "/?$", view.as_view())


def no_content() -> HttpResponse:
    return HttpResponse(status=204)

"""The view that every endpoint extends.

class Thing(ApiView):
    needs = {"GET": access.READ_OR_NOTIFY}

    @operation("List a thing's parts")
    def get(self, id: UUID, query: PartQuery) -> PartPage:
        return things.list_parts(self.actor, id, query)

The path's ids, `query` and `body` arrive validated, and other names in the request are refused.
The method returns its JSON, None for no content, or a response of its own.
"""

from contextlib import suppress
from typing import Any
from uuid import UUID

from django.http import HttpResponse, HttpResponseBase
from django.urls import URLPattern, re_path
from rest_framework import exceptions
from rest_framework.request import Request
from rest_framework.views import APIView

from conversations.api import known_names
from conversations.api.access import Need
from conversations.api.errors import error_response, json_response
from conversations.api.operations import Nothing, Operation
from conversations.services.auth import rate_limit
from conversations.services.common.actors import Actor
from conversations.services.common.inputs import read
from conversations.services.common.refusals import Invalid, missing
from conversations.services.common.schemas import json_schema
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
            return self._call(getattr(self, method.lower()), kwargs)
        except Exception as fault:
            return error_response(fault)

    def _call(self, handler: Any, path: dict[str, str]) -> HttpResponseBase:
        operation, query = handler.operation, self.request._request.GET
        arguments: dict[str, Any] = {name: read(path, name, UUID) for name in path}
        known_names.check_pairs(query, json_schema(operation.query), "query parameter")
        body = self._body(operation)
        for name, kind, given in (("query", operation.query, query), ("body", operation.body, body)):
            if kind is not Nothing:
                arguments[name] = kind.parse(given)
        answer = handler(**arguments)
        if isinstance(answer, HttpResponseBase):
            return answer
        return HttpResponse(status=204) if answer is None else json_response(answer, operation.status)

    def _body(self, operation: Operation) -> dict[str, Any]:
        request, schema = self.request._request, json_schema(operation.body)
        if operation.takes_file or (
            request.content_type == "multipart/form-data" and operation.body is Nothing
        ):
            known_names.check_pairs(request.POST, schema, "field")
            known_names.check_pairs(request.FILES, schema, "field")
            if operation.takes_file and "file" not in request.FILES:
                raise Invalid("file", f"{missing('file')} Send it as multipart/form-data.")
            return {**request.POST.dict(), **request.FILES.dict()}
        given = self._json()
        known_names.check_object(given, schema)
        return self._with_idempotency_header(given) if operation.is_idempotent else given

    def _with_idempotency_header(self, given: dict[str, Any]) -> dict[str, Any]:
        header = self.request._request.META.get("HTTP_IDEMPOTENCY_KEY")
        if header:
            # Django reads a header as Latin-1, as Python's and Node's clients write it. curl writes UTF-8.
            with suppress(UnicodeError):
                header = header.encode("latin-1").decode()
        if header and given.get("idempotency_key") not in (None, "", header):
            raise Invalid("idempotency_key", "idempotency_key differs from the Idempotency-Key header.")
        return {**given, "idempotency_key": header} if header else given

    def _json(self) -> dict[str, Any]:
        """Ignores the Content-Type, because curl calls every body a form by default."""
        try:
            given = load_json(self.request._request.body or b"{}")
        except ValueError as fault:
            raise Invalid("body", f"The body is not valid JSON: {fault}", code="invalid_json") from None
        if not isinstance(given, dict):
            raise Invalid("body", "The body must be a JSON object.", code="invalid_json")
        return given


def route(path: str, view: type[APIView]) -> URLPattern:
    """`things/{id}`, with or without a final slash."""
    return re_path("^" + path.replace("{", "(?P<").replace("}", ">[^/]+)") + "/?$", view.as_view())

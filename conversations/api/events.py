from uuid import UUID

from django.http import HttpResponse
from rest_framework.request import Request

from conversations.api import access
from conversations.api.base import ApiView, no_content, route
from conversations.api.errors import json_response
from conversations.api.openapi import documented
from conversations.api.schemas import events as schemas
from conversations.models.event_endpoints import MAX_DESCRIPTION, MAX_URL
from conversations.services.common import representations
from conversations.services.common.arguments import missing
from conversations.services.events import endpoints, feed


class Feed(ApiView):
    needs = {"GET": access.READ_MESSAGES}  # Events quote messages.

    @documented("Read the feed", schemas.EventPage, query=schemas.EventQuery)
    def get(self, request: Request) -> HttpResponse:
        """Oldest first. A reader that follows `next_cursor` misses none."""
        return json_response(feed.read_feed(self.actor, self.query()))


class Endpoints(ApiView):
    needs = {"GET": access.MANAGE, "POST": access.POST_EVENTS}

    @documented("List endpoints", schemas.EndpointPage)
    def get(self, request: Request) -> HttpResponse:
        listed = [representations.endpoint_json(endpoint) for endpoint in endpoints.endpoints_of(self.actor)]
        return json_response({"endpoints": listed, "next_cursor": None})

    @documented("Register an endpoint", schemas.RegisteredEndpoint, 201, body=schemas.NewEndpoint)
    def post(self, request: Request) -> HttpResponse:
        """Only this answer holds the signing secret."""
        body = self.body()
        if not (url := body.text("url", MAX_URL)):
            raise missing("url")
        types = body.raw("types") or []
        endpoint = endpoints.register_endpoint(
            self.actor,
            url=url,
            types=types if isinstance(types, list) else [types],
            description=body.text("description", MAX_DESCRIPTION) or "",
        )
        return json_response({**representations.endpoint_json(endpoint), "secret": endpoint.secret}, 201)


class OneEndpoint(ApiView):
    needs = {"GET": access.MANAGE, "DELETE": access.MANAGE}

    @documented("Get an endpoint", schemas.Endpoint)
    def get(self, request: Request, id: UUID) -> HttpResponse:
        return json_response(representations.endpoint_json(endpoints.get_endpoint(self.actor, id)))

    @documented("Remove an endpoint", None, 204)
    def delete(self, request: Request, id: UUID) -> HttpResponse:
        endpoints.remove_endpoint(self.actor, id)
        return no_content()


class Deliveries(ApiView):
    needs = {"GET": access.MANAGE}

    @documented("List deliveries", schemas.DeliveryPage, query=schemas.DeliveryQuery)
    def get(self, request: Request, id: UUID) -> HttpResponse:
        return json_response(endpoints.list_deliveries(self.actor, id, self.query()))


class Replay(ApiView):
    needs = {"POST": access.POST_EVENTS}

    @documented("Replay events", schemas.Replayed, body=schemas.NewReplay)
    def post(self, request: Request, id: UUID) -> HttpResponse:
        """Posts again every event from `since` on, or without it those that were not delivered."""
        body = self.body()
        count = endpoints.replay_events(self.actor, id, since=body.time("since"), until=body.time("until"))
        return json_response({"queued": count})


routes = [
    route("events", Feed),
    route("event-endpoints", Endpoints),
    route("event-endpoints/{id}", OneEndpoint),
    route("event-endpoints/{id}/deliveries", Deliveries),
    route("event-endpoints/{id}/replay", Replay),
]

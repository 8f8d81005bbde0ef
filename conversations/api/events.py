"""The API of the event feed, and of the endpoints that events are posted to."""

from dataclasses import dataclass, field
from typing import Annotated, Any
from uuid import UUID

from annotated_types import MaxLen
from pydantic import BeforeValidator
from typing_extensions import TypedDict

from conversations.api import access
from conversations.api.base import ApiView, route
from conversations.api.operations import operation
from conversations.models.event_endpoints import MAX_DESCRIPTION, MAX_URL
from conversations.services.common.inputs import (
    Input,
    Time,
)
from conversations.services.common.representations import Page
from conversations.services.events import endpoints, feed
from conversations.services.events.representations import EndpointJson, EventType, endpoint_json


class Feed(ApiView):
    needs = {"GET": access.READ_MESSAGES}  # Events quote messages.

    @operation("Read the feed")
    def get(self, query: feed.EventQuery) -> feed.EventPage:
        """Oldest first. A reader that follows `next_cursor` misses none."""
        return feed.read_feed(self.actor, query)


def _as_list(given: Any) -> Any:
    return [given] if isinstance(given, str) else given


@dataclass(frozen=True)
class NewEndpoint(Input):
    url: Annotated[str, MaxLen(MAX_URL)]
    types: Annotated[list[EventType], MaxLen(100), BeforeValidator(_as_list)] = field(default_factory=list)
    """All by default."""
    description: Annotated[str, MaxLen(MAX_DESCRIPTION)] = ""


class RegisteredEndpoint(EndpointJson):
    secret: str


class EndpointPage(Page):
    endpoints: list[EndpointJson]


class Endpoints(ApiView):
    needs = {"GET": access.MANAGE, "POST": access.POST_EVENTS}

    @operation("List endpoints")
    def get(self) -> EndpointPage:
        listed = [endpoint_json(endpoint) for endpoint in endpoints.endpoints_of(self.actor)]
        return {"endpoints": listed, "next_cursor": None}

    @operation("Register an endpoint", 201)
    def post(self, body: NewEndpoint) -> RegisteredEndpoint:
        """Only this answer holds the signing secret."""
        endpoint = endpoints.register_endpoint(
            self.actor, url=body.url, types=body.types, description=body.description
        )
        return {**endpoint_json(endpoint), "secret": endpoint.secret}


class OneEndpoint(ApiView):
    needs = {"GET": access.MANAGE, "DELETE": access.MANAGE}

    @operation("Get an endpoint")
    def get(self, id: UUID) -> EndpointJson:
        return endpoint_json(endpoints.get_endpoint(self.actor, id))

    @operation("Remove an endpoint")
    def delete(self, id: UUID) -> None:
        endpoints.remove_endpoint(self.actor, id)


class Deliveries(ApiView):
    needs = {"GET": access.MANAGE}

    @operation("List deliveries")
    def get(self, id: UUID, query: endpoints.DeliveryQuery) -> endpoints.DeliveryPage:
        return endpoints.list_deliveries(self.actor, id, query)


@dataclass(frozen=True)
class NewReplay(Input):
    since: Time | None = None
    until: Time | None = None


class Replayed(TypedDict):
    queued: int


class Replay(ApiView):
    needs = {"POST": access.POST_EVENTS}

    @operation("Replay events")
    def post(self, id: UUID, body: NewReplay) -> Replayed:
        """Posts again every event from `since` on, or without it those that were not delivered."""
        return {"queued": endpoints.replay_events(self.actor, id, since=body.since, until=body.until)}


routes = [
    route("events", Feed),
    route("event-endpoints", Endpoints),
    route("event-endpoints/{id}", OneEndpoint),
    route("event-endpoints/{id}/deliveries", Deliveries),
    route("event-endpoints/{id}/replay", Replay),
]

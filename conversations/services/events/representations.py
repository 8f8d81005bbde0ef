"""The JSON of events, their endpoints and their deliveries."""

from typing import Annotated, Any, NotRequired

from typing_extensions import TypedDict

from conversations.clock import utc_timestamp
from conversations.models import Event, EventDelivery, EventEndpoint
from conversations.services.common.representations import (
    AccountJson,
    ConversationJson,
    Id,
    MessageJson,
    NotificationJson,
    Timestamp,
    about,
)
from conversations.services.common.schemas import OneOf

EventType = Annotated[str, OneOf(Event.Type.values)]
EventDeliveryStatus = Annotated[str, OneOf(EventDelivery.Status.values)]


class EventConversationJson(ConversationJson):
    assignee: NotRequired[Annotated[str | None, about("An email address, in `conversation.assigned`.")]]


class EventDataJson(TypedDict, total=False):
    conversation: EventConversationJson
    message: MessageJson
    notification: NotificationJson
    account: AccountJson
    note: Annotated[str | None, about("A handoff's note.")]


class EventJson(TypedDict):
    id: Id
    type: EventType
    timestamp: Timestamp
    data: EventDataJson


def event_json(event: Any) -> EventJson:
    """`event` is a model or a row of a prepared query."""
    return {
        "id": str(event.id),
        "type": event.type,
        "timestamp": utc_timestamp(event.created_at),
        "data": event.data,
    }


class EndpointJson(TypedDict):
    id: Id
    url: str
    description: str
    types: list[EventType]
    created_at: Timestamp
    failing_since: Timestamp | None
    last_error: str | None


def endpoint_json(endpoint: EventEndpoint) -> EndpointJson:
    return {
        "id": str(endpoint.id),
        "url": endpoint.url,
        "description": endpoint.description,
        "types": endpoint.types,
        "created_at": utc_timestamp(endpoint.created_at),
        "failing_since": utc_timestamp(endpoint.failing_since),
        "last_error": endpoint.last_error or None,
    }


class DeliveryJson(TypedDict):
    event_id: Id
    type: EventType
    status: EventDeliveryStatus
    attempt_count: int
    last_attempt_at: Timestamp | None
    next_attempt_at: Timestamp | None
    last_error: str | None


def delivery_json(delivery: EventDelivery) -> DeliveryJson:
    return {
        "event_id": str(delivery.event_id),
        "type": delivery.event.type,
        "status": delivery.status,
        "attempt_count": delivery.attempt_count,
        "last_attempt_at": utc_timestamp(delivery.last_attempt_at),
        "next_attempt_at": utc_timestamp(delivery.due_at),
        "last_error": delivery.last_error or None,
    }

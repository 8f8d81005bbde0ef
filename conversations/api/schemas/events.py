from rest_framework import serializers as s

from conversations import models
from conversations.api.schemas.catalogue import Account
from conversations.api.schemas.common import Page, cursor, limit, text
from conversations.api.schemas.conversations import Conversation, Message
from conversations.api.schemas.notifications import Notification
from conversations.models.event_endpoints import MAX_DESCRIPTION, MAX_URL

TYPES = models.Event.Type.values


class EventConversation(Conversation):
    assignee = s.EmailField(required=False, allow_null=True, help_text="In `conversation.assigned`.")


class EventData(s.Serializer):
    conversation = EventConversation(required=False)
    message = Message(required=False)
    notification = Notification(required=False)
    account = Account(required=False)
    note = s.CharField(required=False, allow_null=True, help_text="Of a handoff.")


class Event(s.Serializer):
    id = s.UUIDField()
    type = s.ChoiceField(TYPES)
    timestamp = s.DateTimeField()
    data = EventData()


class EventQuery(s.Serializer):
    type = s.ChoiceField(TYPES, required=False)
    start = s.ChoiceField(["oldest", "now"], default="oldest", help_text="Where to begin with no cursor.")
    limit = limit(100, 1000)
    cursor = cursor()


class EventPage(s.Serializer):
    events = Event(many=True)
    next_cursor = s.CharField()
    has_more = s.BooleanField()


class NewEndpoint(s.Serializer):
    url = s.URLField(max_length=MAX_URL)
    types = s.ListField(child=s.ChoiceField(TYPES), required=False, help_text="All by default.")
    description = text(MAX_DESCRIPTION)


class Endpoint(s.Serializer):
    id = s.UUIDField()
    url = s.CharField()
    description = s.CharField()
    types = s.ListField(child=s.ChoiceField(TYPES))
    created_at = s.DateTimeField()
    failing_since = s.DateTimeField(allow_null=True)
    last_error = s.CharField(allow_null=True)


class RegisteredEndpoint(Endpoint):
    secret = s.CharField()


class EndpointPage(Page):
    endpoints = Endpoint(many=True)


class Delivery(s.Serializer):
    event_id = s.UUIDField()
    type = s.ChoiceField(TYPES)
    status = s.ChoiceField(models.EventDelivery.Status.values)
    attempt_count = s.IntegerField()
    last_attempt_at = s.DateTimeField(allow_null=True)
    next_attempt_at = s.DateTimeField(allow_null=True)
    last_error = s.CharField(allow_null=True)


class DeliveryQuery(s.Serializer):
    status = s.ChoiceField(models.EventDelivery.Status.values, required=False)
    limit = limit(25, 100)
    cursor = cursor()


class DeliveryPage(Page):
    deliveries = Delivery(many=True)


class NewReplay(s.Serializer):
    since = s.DateTimeField(required=False)
    until = s.DateTimeField(required=False)


class Replayed(s.Serializer):
    queued = s.IntegerField()

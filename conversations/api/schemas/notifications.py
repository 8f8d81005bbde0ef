from drf_spectacular.utils import PolymorphicProxySerializer
from rest_framework import serializers as s

from conversations.api.schemas.common import (
    Failure,
    Page,
    SendError,
    cursor,
    example,
    limit,
    template_values,
    text,
)
from conversations.models.notifications import PROGRESS, Kind, Status
from conversations.services.sending.notification_batches import MAX_BATCH

_SHIPPED = {"to": "+593990000001", "template": "pedido_enviado", "parameters": ["Ana", "A-17"]}


@example(**_SHIPPED)
class NewNotification(s.Serializer):
    to = s.CharField(max_length=64, help_text="E.164, or a number of the tenant's country.")
    template = s.CharField(max_length=512, help_text="A name or a UUID.")
    language = text(32, "Needed when the template has several.")
    parameters = template_values()
    whatsapp_account_id = s.UUIDField(required=False, help_text="Needed with several numbers.")
    send_at = s.DateTimeField(required=False)
    expires_at = s.DateTimeField(required=False, help_text="24 hours after it is due by default.")
    idempotency_key = text(255)


class Acceptance(s.Serializer):
    notification_id = s.UUIDField()
    status = s.ChoiceField(["pending", "scheduled"])
    conversation_id = s.UUIDField()
    to = s.CharField()
    duplicate = s.BooleanField(required=False)


@example(notifications=[_SHIPPED])
class NewBatch(s.Serializer):
    notifications = NewNotification(many=True, min_length=1, max_length=MAX_BATCH)
    idempotency_key = text(255, "For the batch as a whole.")

    checked_by_item = ("notifications",)  # An unknown field refuses only its own notification.


class BatchResults(s.Serializer):
    results = s.ListField(
        child=PolymorphicProxySerializer(
            component_name="BatchResult", serializers=[Acceptance, Failure], resource_type_field_name=None
        )
    )
    duplicate = s.BooleanField(required=False)


class Notification(s.Serializer):
    id = s.UUIDField()
    notification_id = s.UUIDField()
    conversation_id = s.UUIDField()
    whatsapp_account_id = s.UUIDField()
    to = s.CharField(allow_null=True)
    kind = s.ChoiceField(Kind.values)
    message_type = s.CharField()
    status = s.ChoiceField(Status.values)
    error = SendError(allow_null=True)
    fallback_used = s.BooleanField()
    attempt_count = s.IntegerField()
    created_at = s.DateTimeField()
    due_at = s.DateTimeField(allow_null=True)
    expires_at = s.DateTimeField()


class Attempt(s.Serializer):
    id = s.UUIDField()
    status = s.ChoiceField(PROGRESS)
    started_at = s.DateTimeField()
    wamid = s.CharField(allow_null=True)
    error = SendError(allow_null=True)


class NotificationDetail(Notification):
    attempts = Attempt(many=True)
    duplicate = s.BooleanField(required=False)


class NotificationQuery(s.Serializer):
    status = s.ChoiceField(Status.values, required=False)
    kind = s.ChoiceField(Kind.values, required=False)
    conversation_id = s.UUIDField(required=False)
    since = s.DateTimeField(required=False, help_text="Created at or after.")
    until = s.DateTimeField(required=False, help_text="Created before.")
    limit = limit(25, 100)
    cursor = cursor()


class NotificationPage(Page):
    notifications = Notification(many=True)

"""The API of notifications: sending, listing, cancelling and resending them."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from conversations.api import access, known_names
from conversations.api.base import ApiView, route
from conversations.api.operations import operation
from conversations.models.notifications import Kind
from conversations.services.common.inputs import IdempotencyKey, Input
from conversations.services.common.refusals import Invalid
from conversations.services.common.schemas import json_schema
from conversations.services.sending import idempotency, notifications, resending
from conversations.services.sending.addressing import NewNotification
from conversations.services.sending.notification_batches import BatchResults, NewBatch, notify_batch
from conversations.services.sending.notification_lists import (
    NotificationDetail,
    NotificationPage,
    NotificationQuery,
    describe_notification,
    list_notifications,
)
from conversations.services.threads.access import get_notification

_EXAMPLE = {"to": "+593990000001", "template": "pedido_enviado", "parameters": ["Ana", "A-17"]}


class Notifications(ApiView):
    needs = {"GET": access.READ_OR_NOTIFY, "POST": access.NOTIFY}

    @operation("List notifications")
    def get(self, query: NotificationQuery) -> NotificationPage:
        """Every outbound message, replies too, newest first."""
        return list_notifications(self.actor, query)

    @operation("Send a notification", 202, example=_EXAMPLE)
    def post(self, body: NewNotification) -> notifications.Acceptance:
        """Queues an approved template to a phone, whether or not that customer has ever written."""
        return notifications.notify(self.actor, body)


class Batch(ApiView):
    needs = {"POST": access.NOTIFY}

    @operation("Send a batch", 202, example={"notifications": [_EXAMPLE]})
    def post(self, body: NewBatch) -> BatchResults:
        """A refused notification harms no other."""
        return notify_batch(self.actor, body, _parse_item)


def _parse_item(item: Any) -> NewNotification:
    if not isinstance(item, dict):
        raise Invalid("notifications", "Each notification must be an object.")
    known_names.check_object(item, json_schema(NewNotification))
    return NewNotification.parse(item)


class OneNotification(ApiView):
    needs = {"GET": access.READ_OR_NOTIFY}

    @operation("Get a notification")
    def get(self, id: UUID) -> NotificationDetail:
        return describe_notification(get_notification(self.actor, id))


class _Change(ApiView):
    needs = {"POST": access.Need(("notify", "reply"))}

    def check_kind(self, id: UUID) -> None:
        """A key changes only the kind of message that it could have sent."""
        is_reply = get_notification(self.actor, id).kind == Kind.REPLY
        (access.REPLY if is_reply else access.NOTIFY).check(self.actor)


class Cancel(_Change):
    @operation("Cancel a notification")
    def post(self, id: UUID) -> NotificationDetail:
        """While it is scheduled, held or pending."""
        self.check_kind(id)
        return describe_notification(resending.cancel(self.actor, id))


@dataclass(frozen=True)
class NewResend(Input):
    idempotency_key: IdempotencyKey = None


class Resend(_Change):
    @operation("Resend a notification", 202)
    def post(self, id: UUID, body: NewResend) -> NotificationDetail:
        """A failed or unknown one, under the same id. The customer may get an unknown one twice."""
        self.check_kind(id)
        return idempotency.once(
            self.actor,
            body.idempotency_key,
            {"resend": id},
            lambda _: describe_notification(resending.resend(self.actor, id)),
        )


routes = [
    route("notifications", Notifications),
    route("notifications/batch", Batch),
    route("notifications/{id}", OneNotification),
    route("notifications/{id}/cancel", Cancel),
    route("notifications/{id}/resend", Resend),
]

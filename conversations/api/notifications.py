from uuid import UUID

from django.http import HttpResponse
from rest_framework.request import Request

from conversations.api import access
from conversations.api.base import ApiView, route
from conversations.api.errors import json_response
from conversations.api.known_names import KnownNames
from conversations.api.openapi import documented
from conversations.api.schemas import notifications as schemas
from conversations.models.notifications import Kind
from conversations.services.sending import idempotency, notifications, resending
from conversations.services.sending.notification_batches import notify_batch
from conversations.services.sending.notification_lists import describe_notification, list_notifications
from conversations.services.threads.access import get_notification

_ITEM = KnownNames(schemas.NewNotification())


class Notifications(ApiView):
    needs = {"GET": access.READ_OR_NOTIFY, "POST": access.NOTIFY}

    @documented("List notifications", schemas.NotificationPage, query=schemas.NotificationQuery)
    def get(self, request: Request) -> HttpResponse:
        """Every outbound message, replies too, newest first."""
        return json_response(list_notifications(self.actor, self.query()))

    @documented("Send a notification", schemas.Acceptance, 202, body=schemas.NewNotification, idempotent=True)
    def post(self, request: Request) -> HttpResponse:
        """Queues an approved template to a phone, whether or not that customer has ever written."""
        return json_response(notifications.notify(self.actor, notifications.read_request(self.body())), 202)


class Batch(ApiView):
    needs = {"POST": access.NOTIFY}

    @documented("Send a batch", schemas.BatchResults, 202, body=schemas.NewBatch, idempotent=True)
    def post(self, request: Request) -> HttpResponse:
        """A refused notification harms no other."""
        return json_response(notify_batch(self.actor, self.body(), _ITEM.check_object), 202)


class OneNotification(ApiView):
    needs = {"GET": access.READ_OR_NOTIFY}

    @documented("Get a notification", schemas.NotificationDetail)
    def get(self, request: Request, id: UUID) -> HttpResponse:
        return json_response(describe_notification(get_notification(self.actor, id)))


class _Change(ApiView):
    needs = {"POST": access.Need(("notify", "reply"))}

    def check_kind(self, id: UUID) -> None:
        """A key changes only the kind of message that it could have sent."""
        is_reply = get_notification(self.actor, id).kind == Kind.REPLY
        (access.REPLY if is_reply else access.NOTIFY).check(self.actor)


class Cancel(_Change):
    @documented("Cancel a notification", schemas.NotificationDetail)
    def post(self, request: Request, id: UUID) -> HttpResponse:
        """While it is scheduled, held or pending."""
        self.check_kind(id)
        return json_response(describe_notification(resending.cancel(self.actor, id)))


class Resend(_Change):
    @documented("Resend a notification", schemas.NotificationDetail, 202, idempotent=True)
    def post(self, request: Request, id: UUID) -> HttpResponse:
        """A failed or unknown one, under the same id. The customer may get an unknown one twice."""
        self.check_kind(id)
        answer = idempotency.once(
            self.actor,
            self.body(),
            {"resend": id},
            lambda _: describe_notification(resending.resend(self.actor, id)),
        )
        return json_response(answer, 202)


routes = [
    route("notifications", Notifications),
    route("notifications/batch", Batch),
    route("notifications/{id}", OneNotification),
    route("notifications/{id}/cancel", Cancel),
    route("notifications/{id}/resend", Resend),
]

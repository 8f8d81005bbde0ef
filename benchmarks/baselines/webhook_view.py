"""The usual way to take webhooks: a DRF view that applies each one before it answers."""

import hmac
from datetime import UTC, datetime
from typing import Any

from django.db import transaction
from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from conversations.models import Attempt, Conversation, Customer, Message, MetaApp, WhatsAppAccount
from conversations.models.notifications import PROGRESS
from summit_notify.health import healthz


class Webhook(APIView):
    authentication_classes = permission_classes = ()

    def post(self, request: Request, slug: str) -> Response:
        app = MetaApp.objects.get(slug=slug)
        signature = "sha256=" + hmac.digest(app.secret.encode(), request.body, "sha256").hex()
        if not hmac.compare_digest(signature, request.headers.get("X-Hub-Signature-256", "")):
            return Response(status=403)
        for entry in request.data["entry"]:
            for change in entry["changes"]:
                value = change["value"]
                for message in value.get("messages", []):
                    store_message(app, value, message)
                for status in value.get("statuses", []):
                    store_status(status)
        return Response({})


@transaction.atomic
def store_message(app: MetaApp, value: dict[str, Any], message: dict[str, Any]) -> None:
    account = WhatsAppAccount.objects.get(app=app, phone_number_id=value["metadata"]["phone_number_id"])
    owner, phone = {"account": account, "tenant_id": account.tenant_id}, "+" + message["from"]
    at = datetime.fromtimestamp(int(message["timestamp"]), UTC)
    position = int(at.timestamp() * 1e6)
    customer, _ = Customer.objects.get_or_create(**owner, phone_key=phone, defaults={"phone": phone})
    conversation, _ = Conversation.objects.get_or_create(
        **owner, customer=customer, defaults={"updated_at": at}
    )
    if Message.objects.filter(account=account, wamid=message["id"]).exists():
        return
    Message.objects.create(
        **owner,
        conversation=conversation,
        wamid=message["id"],
        direction="inbound",
        message_type="text",
        payload=message["text"],
        search_text=message["text"]["body"].lower(),
        occurred_at=at,
        position=position,
    )
    conversation.updated_at = conversation.last_customer_at = conversation.awaiting_since = at
    conversation.recency = position
    conversation.save(update_fields=["updated_at", "last_customer_at", "awaiting_since", "recency"])


@transaction.atomic
def store_status(status: dict[str, Any]) -> None:
    attempt = Attempt.objects.select_for_update().select_related("notification").get(wamid=status["id"])
    if PROGRESS.index(status["status"]) > PROGRESS.index(attempt.status):
        attempt.status = attempt.notification.status = status["status"]
        attempt.save(update_fields=["status"])
        attempt.notification.save(update_fields=["status"])


urlpatterns = [path("webhooks/meta/<slug:slug>", Webhook.as_view()), path("healthz", healthz)]

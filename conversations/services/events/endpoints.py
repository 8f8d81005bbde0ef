"""Registers the URLs that events are posted to, and replays events to them."""

import base64
import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from urllib.parse import urlsplit
from uuid import UUID

from django.conf import settings
from django.db.models import OuterRef, QuerySet, Subquery
from django.utils.translation import gettext as _

from conversations import clock
from conversations.db.changes import transaction
from conversations.encryption import encrypt
from conversations.models import Event, EventDelivery, EventEndpoint
from conversations.services.common import audit, cursors
from conversations.services.common.actors import Actor
from conversations.services.common.inputs import PageQuery
from conversations.services.common.refusals import Invalid, NotFound, Refusal
from conversations.services.common.representations import Page
from conversations.services.events.emit import queue_delivery
from conversations.services.events.representations import DeliveryJson, EventDeliveryStatus, delivery_json
from conversations.whatsapp.content import is_public_https_url

MAX_ENDPOINTS = 20
MAX_REPLAYED = 100_000
REPLAY_BATCH = 1000


def endpoints_of(actor: Actor) -> QuerySet[EventEndpoint]:
    return EventEndpoint.objects.filter(tenant_id=actor.tenant_id).order_by("id")


def with_failures(endpoints: QuerySet[EventEndpoint]) -> Any:
    """Adds `last_failed`: the id of the newest delivery that ran out of retries, or None."""
    failed = EventDelivery.objects.filter(endpoint=OuterRef("id"), status=EventDelivery.Status.FAILED)
    return endpoints.annotate(last_failed=Subquery(failed.order_by("-id").values("id")[:1]))


def get_endpoint(actor: Actor, endpoint_id: UUID, *, lock: bool = False) -> EventEndpoint:
    endpoints = endpoints_of(actor).select_for_update() if lock else endpoints_of(actor)
    if endpoint := endpoints.filter(id=endpoint_id).first():
        return endpoint
    raise NotFound(_("Event endpoint not found."), code="endpoint_not_found")


def register_endpoint(
    actor: Actor, *, url: str, types: Sequence[str] = (), description: str = ""
) -> EventEndpoint:
    """It gets the events from now on: those of `types`, or all. Show its `secret` once."""
    check_url(url)
    with transaction():
        if endpoints_of(actor).count() >= MAX_ENDPOINTS:
            raise Refusal("too_many_endpoints", _("The limit is %d event endpoints.") % MAX_ENDPOINTS)
        endpoint = EventEndpoint.objects.create(
            tenant_id=actor.tenant_id,
            url=url,
            types=sorted(set(types)),
            description=description,
            encrypted_secret=encrypt("whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()),
        )
        _record(audit.Action.ADDED, actor, endpoint)
    return endpoint


def _record(action: str, actor: Actor, endpoint: EventEndpoint, detail: str = "") -> None:
    audit.record(action, tenant_id=actor.tenant_id, by=actor, target=endpoint, detail=detail)


def check_url(url: str) -> None:
    """By its text. The address that a name resolves to is judged at each connection."""
    if not settings.ALLOW_PRIVATE_ENDPOINTS and not is_public_https_url(url):
        words = _("url must be a public HTTPS URL, unless the operator sets ALLOW_PRIVATE_ENDPOINTS.")
        raise Invalid("url", words)
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or "@" in parts.netloc or re.search(r"[\s\\\x00-\x1f]", url):
        raise Invalid("url", _("url must be an HTTP or HTTPS URL, with no user or password."))


def remove_endpoint(actor: Actor, endpoint_id: UUID) -> None:
    with transaction():
        # The worker locks an endpoint before its deliveries. The other order would deadlock with it.
        endpoint = get_endpoint(actor, endpoint_id, lock=True)
        _record(audit.Action.DELETED, actor, endpoint)
        endpoint.delete()


def replay_events(
    actor: Actor, endpoint_id: UUID, *, since: datetime | None = None, until: datetime | None = None
) -> int:
    """Post again, now: every event from `since` on, or without it those that were not delivered."""
    endpoint = get_endpoint(actor, endpoint_id)
    if since:
        chosen = Event.objects.filter(tenant_id=actor.tenant_id, type__in=endpoint.types or Event.Type.values)
        # Those without a number yet are about to be queued anyway.
        chosen = chosen.filter(id__gte=clock.first_id_at(since), sequence__isnull=False)
    else:
        missed = endpoint.deliveries.exclude(status=EventDelivery.Status.DELIVERED)
        chosen = Event.objects.filter(id__in=missed.values("event_id"))
    if until:
        chosen = chosen.filter(id__lt=clock.first_id_at(until))
    event_ids = list(chosen.order_by("id").values_list("id", flat=True)[: MAX_REPLAYED + 1])
    if len(event_ids) > MAX_REPLAYED:
        words = _("One replay takes up to %d events. Narrow it with since and until.")
        raise Invalid("since", words % MAX_REPLAYED)
    _record(audit.Action.REPLAYED, actor, endpoint, str(len(event_ids)))
    for start in range(0, len(event_ids), REPLAY_BATCH):
        _queue_again(endpoint, event_ids[start : start + REPLAY_BATCH])
    return len(event_ids)


def _queue_again(endpoint: EventEndpoint, event_ids: list[UUID]) -> None:
    with transaction() as changes:
        # The endpoint's row is the lock for changing its deliveries.
        if EventEndpoint.objects.filter(id=endpoint.id).update(wait_until=None):
            endpoint.deliveries.filter(event_id__in=event_ids).delete()
            for event_id in event_ids:
                queue_delivery(changes, endpoint.id, event_id)


@dataclass(frozen=True)
class DeliveryQuery(PageQuery):
    status: EventDeliveryStatus | None = None


class DeliveryPage(Page):
    deliveries: list[DeliveryJson]


def list_deliveries(actor: Actor, endpoint_id: UUID, query: DeliveryQuery) -> DeliveryPage:
    deliveries = get_endpoint(actor, endpoint_id).deliveries.select_related("event").defer("event__data")
    if query.status:
        deliveries = deliveries.filter(status=query.status)
    page, next_cursor = cursors.page_by_id("d", deliveries, query.cursor, query.limit)
    return {"deliveries": [delivery_json(delivery) for delivery in page], "next_cursor": next_cursor}

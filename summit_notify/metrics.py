"""Prometheus metrics. They are read from the database, so any web process reports on all workers."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import Count, Min
from django.http import Http404, HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from conversations import clock
from conversations.models import (
    Attempt,
    EventDelivery,
    MediaFile,
    Notification,
    StoredWebhook,
    UnappliedWebhook,
    WhatsAppAccount,
)
from conversations.services.health import heartbeat

RECENT = timedelta(minutes=5)


def metrics(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        raise Http404
    if not constant_time_compare(
        request.headers.get("Authorization", ""), f"Bearer {settings.METRICS_TOKEN}"
    ):
        return HttpResponse(status=401, headers={"WWW-Authenticate": "Bearer"})
    return HttpResponse(generate_latest(_Readings()), content_type=CONTENT_TYPE_LATEST)


class _Readings(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        yield from _numbers()
        yield _outcomes()
        stored = StoredWebhook.objects.aggregate(count=Count("*"), oldest=Min("received_at"))
        yield _gauge("webhooks_waiting", "Webhooks stored and not yet applied", stored["count"])
        yield _gauge("webhook_lag_seconds", "Age of the oldest of those", _age(stored["oldest"]))
        yield _gauge("webhooks_unapplied", "Items kept for an admin", UnappliedWebhook.objects.count())
        yield _gauge("workers", "Workers heard from in the last 30 seconds", heartbeat.live_workers())
        to_post = EventDelivery.objects.filter(due_at__isnull=False).count()
        yield _gauge("event_posts_waiting", "Events not yet taken by their endpoint", to_post)
        to_copy = MediaFile.objects.filter(copy_due_at__isnull=False).count()
        yield _gauge("media_waiting", "Files not yet copied from Meta", to_copy)


def _numbers() -> Iterator[GaugeMetricFamily]:
    labels = ("tenant", "account")
    depth = _gauge("queue_depth", "Messages that are due and not yet sent", labels=labels)
    age = _gauge("queue_age_seconds", "How long the oldest of those has been due", labels=labels)
    paused = _gauge("number_paused", "1 while a number is paused", labels=labels)
    queued = Notification.objects.filter(queued=True).values_list("account_id")
    queues = {row[0]: row[1:] for row in queued.annotate(count=Count("*"), oldest=Min("due_at"))}
    for account, tenant, paused_at in WhatsAppAccount.objects.values_list("id", "tenant__slug", "paused_at"):
        count, oldest = queues.get(account, (0, None))
        for gauge, value in ((depth, count), (age, _age(oldest)), (paused, paused_at is not None)):
            gauge.add_metric([tenant, str(account)], value)
    yield from (depth, age, paused)


def _outcomes() -> GaugeMetricFamily:
    gauge = _gauge("recent_attempts", "Calls to Meta begun in the last 5 minutes", labels=("status", "error"))
    recent = Attempt.objects.filter(id__gte=clock.first_id_at(clock.now() - RECENT))
    for status, error, count in recent.values_list("status", "error_code").annotate(count=Count("*")):
        gauge.add_metric([status, error], count)
    return gauge


def _gauge(
    name: str, meaning: str, value: float | None = None, labels: tuple[str, ...] | None = None
) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"summit_notify_{name}", meaning, value, labels)


def _age(moment: datetime | None) -> float:
    return max(0, (clock.now() - moment).total_seconds()) if moment else 0

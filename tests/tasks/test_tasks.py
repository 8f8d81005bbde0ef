import pytest
from celery import shared_task
from django.db import IntegrityError

from conversations import clock, tasks
from conversations.models import WhatsAppAccount
from conversations.tasks.base import LoggedTask, PeriodicTask
from summit_notify.celery import app
from summit_notify.logs import JsonFormatter


def test_a_task_that_arrives_twice_does_its_work_once(shop, mailoutbox):
    shop.add_staff("admin")
    WhatsAppAccount.objects.update(pause_alert_due_at=clock.now())
    tasks.report_pause(str(shop.account.id))
    tasks.report_pause(str(shop.account.id))
    assert len(mailoutbox) == 1
    assert WhatsAppAccount.objects.get().pause_alert_due_at is None


@pytest.mark.parametrize("error", [ValueError, IntegrityError, OSError])
def test_a_failure_is_logged_without_its_text(caplog, error):
    @shared_task(base=LoggedTask, name=f"raises {error.__name__}")
    def fail():
        raise error("Mi diagnóstico")

    fail.apply()
    (line,) = map(JsonFormatter().format, caplog.records)
    assert error.__name__ in line
    assert "diagn" not in line


def test_a_worker_has_threads_for_every_task_at_once():
    taken = sum(task.threads for task in app.tasks.values() if isinstance(task, PeriodicTask))
    assert 0 < taken < app.conf.worker_concurrency

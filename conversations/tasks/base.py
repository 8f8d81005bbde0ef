"""The kinds of task. Each runs when its queue is woken, and on a schedule in case that was lost."""

import logging
import threading
from datetime import timedelta
from typing import Any

from celery import Task, shared_task
from celery.canvas import Signature
from django.db import Error
from django.db.models import QuerySet

from conversations import clock
from conversations.encryption import UnreadableSecret
from conversations.queues import Queue
from conversations.whatsapp.client import MetaError

logger = logging.getLogger(__name__)


def log_failure(job: str, error: BaseException) -> None:
    """Only our own errors are quoted, because the text of others can quote a customer."""
    if isinstance(error, MetaError | UnreadableSecret):
        logger.warning("%s failed: %s", job, error)
    elif isinstance(error, Error | OSError):
        logger.warning("%s failed (%s)", job, type(error).__name__)
    else:
        logger.error("%s failed", job, exc_info=error)


class LoggedTask(Task):
    throws = (Exception,)  # This stops Celery from logging the text of an error.

    def on_failure(self, error: Exception, task_id: str, args: Any, *_: Any) -> None:
        log_failure(" ".join([self.name, *args]), error)


class PeriodicTask(LoggedTask):
    """Takes no arguments, and returns True to run again at once. Several workers may run it together."""

    runs_on: Queue
    every: float  # Seconds between runs
    threads = 1  # How many of a worker's threads it may take, so that a slow task starves no other

    def __init__(self) -> None:
        self.free_threads, self._lock = self.threads, threading.Lock()

    def __call__(self, *args: Any) -> bool:
        with self._lock:
            if not self.free_threads:
                return False  # The runs in progress look for more work when they end.
            self.free_threads -= 1
        try:
            return self.execute(*args)
        finally:
            with self._lock:
                self.free_threads += 1

    def execute(self, *args: Any) -> bool:
        return self.run()

    def trigger(self) -> Signature:
        """What the schedule and wake-ups send."""
        return self.s()

    def after_return(self, status: str, result: Any, *_: Any) -> None:
        if result is True:
            self.delay()


class RowTask(PeriodicTask):
    """Is sent a row's id, and runs with that row if it is due.

    It first postpones the row by `lease`, so a duplicate does nothing, and a failure is retried then.
    When it returns, the row stops being due, unless the task has set a new time.
    """

    due: tuple[Any, str]  # The model, and its column that says when a row is due
    lease: float  # Seconds
    every = 5

    def due_rows(self) -> QuerySet[Any]:
        """Their order here is the order of the work, since the broker holds only the next few ids."""
        model, column = self.due
        return model.objects.filter(**{f"{column}__lte": clock.now()}).order_by(column)

    def __call__(self, row_id: str) -> bool:
        # A duplicate must not take the thread that the next row needs.
        return self.due_rows().filter(pk=row_id).exists() and super().__call__(row_id)

    def execute(self, row_id: str) -> bool:
        model, column = self.due
        leased = {column: clock.now() + timedelta(seconds=self.lease)}
        if self.due_rows().filter(pk=row_id).update(**leased):
            for row in model.objects.filter(pk=row_id):  # It may have just been deleted.
                self.run(row)
            model.objects.filter(pk=row_id, **leased).update(**{column: None})
        return True

    def enqueue_due(self) -> None:
        for row_id in self.due_rows().values_list("pk", flat=True)[: self.free_threads]:
            self.delay(str(row_id))

    def trigger(self) -> Signature:
        return enqueue_due_rows.s(self.name).set(queue=self.runs_on.value)

    def after_return(self, status: str, result: Any, *_: Any) -> None:
        # Going on after a duplicate, or after a row that could not be leased, would flood the broker.
        if result is not False and not isinstance(result, Error):
            self.enqueue_due()


class OneTryTask(RowTask):
    """Each row of its model asks for one try, and is deleted before that try."""

    model: Any

    def due_rows(self) -> QuerySet[Any]:
        return self.model.objects.order_by("pk")

    def execute(self, row_id: str) -> bool:
        rows = self.due_rows().filter(pk=row_id)
        if (row := rows.first()) and rows.delete()[0]:
            self.run(row)
        return True


@shared_task(base=LoggedTask)
def enqueue_due_rows(task_name: str) -> None:
    enqueue_due_rows.app.tasks[task_name].enqueue_due()

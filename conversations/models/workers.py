from django.db import models


class WorkerHeartbeat(models.Model):
    """When a worker process last showed that it runs and reaches the database."""

    name = models.TextField(primary_key=True)
    seen_at = models.DateTimeField()


class Lock(models.Model):
    """A named lock, for work that one process does at a time. Some keep a counter."""

    name = models.CharField(max_length=64, primary_key=True)
    counter = models.BigIntegerField(default=0)

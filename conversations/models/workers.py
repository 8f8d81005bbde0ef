from django.db import models


class WorkerHeartbeat(models.Model):
    """When a worker process last showed that it runs and reaches the database."""

    name = models.TextField(primary_key=True)
    seen_at = models.DateTimeField()

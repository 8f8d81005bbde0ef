from django.conf import settings
from django.db import models


class CacheEntry(models.Model):
    """The table of Django's database cache, declared here so that `migrate` creates it."""

    cache_key = models.CharField(max_length=255, primary_key=True)
    value = models.TextField()
    expires = models.DateTimeField(db_index=True)

    class Meta:
        db_table = str(settings.CACHES["default"]["LOCATION"])

"""Gives earlier campaigns the template that their columns fit, and those under way three more days."""

from datetime import timedelta

from django.db import migrations
from django.db.models import OuterRef, Subquery
from django.utils import timezone


def fill(apps, schema_editor):
    campaigns = apps.get_model("conversations", "Campaign").objects
    template = apps.get_model("conversations", "Template").objects.filter(id=OuterRef("template_id"))
    campaigns.update(components=Subquery(template.values("components")))
    now = timezone.now()
    campaigns.filter(starts_at__lte=now, finished_at=None).update(not_after=now + timedelta(days=3))


class Migration(migrations.Migration):
    dependencies = [("conversations", "0010_campaign_deadlines")]
    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]

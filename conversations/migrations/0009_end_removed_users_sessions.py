from typing import Any

from django.db import migrations
from django.utils import timezone


def end_sessions(apps: Any, schema_editor: Any) -> None:
    """Removing a user used to leave their sessions open."""
    removed = apps.get_model("conversations", "User").objects.filter(memberships=None, is_superuser=False)
    removed.update(sessions_ended_at=timezone.now())


class Migration(migrations.Migration):
    dependencies = [("conversations", "0008_invitations")]
    operations = [migrations.RunPython(end_sessions, migrations.RunPython.noop)]

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("conversations", "0006_mark_waiting_entries")]
    operations = [migrations.RemoveField(model_name="conversation", name="resolved_position")]

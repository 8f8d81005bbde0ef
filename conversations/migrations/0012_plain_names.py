from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("conversations", "0011_fill_campaign_deadlines")]

    operations = [
        migrations.RenameModel("Turn", "Lock"),
        migrations.RenameField("metaapp", "sealed_secret", "encrypted_secret"),
        migrations.RenameField("metaapp", "sealed_verify_token", "encrypted_verify_token"),
        migrations.RenameField("whatsappaccount", "sealed_access_token", "encrypted_access_token"),
        migrations.RenameField("whatsappaccount", "troubled_sends", "consecutive_errors"),
        migrations.RenameField("eventendpoint", "sealed_secret", "encrypted_secret"),
        migrations.RenameIndex("attempt", old_name="attempt_fruitless", new_name="attempt_prunable"),
    ]

import django.db.models.functions.comparison
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("conversations", "0004_endpoint_alerts_and_rejection_detail"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="conversation",
            name="conversation_waiting",
        ),
        migrations.RemoveIndex(
            model_name="notification",
            name="notification_troubled",
        ),
        migrations.RenameField(
            model_name="conversation", old_name="handoff_at", new_name="needs_person_since"
        ),
        migrations.AddField(
            model_name="conversation",
            name="failed_reply_position",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="conversation",
            name="is_taken_over",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="conversation",
            name="needs_person_reason",
            field=models.CharField(
                blank=True,
                choices=[
                    ("handoff", "Handoff"),
                    ("stop_word", "Stop Word"),
                    ("reply_failed", "Reply Failed"),
                    ("agent_late", "Agent Late"),
                ],
                max_length=16,
            ),
        ),
        migrations.AddField(
            model_name="conversation",
            name="scheduled_reply_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="message",
            name="covered_by",
            field=models.UUIDField(null=True),
        ),
        migrations.AddField(
            model_name="message",
            name="is_waiting",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="notification",
            name="covers_up_to",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="notification",
            name="failed_position",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="tenant",
            name="confirm_consent",
            field=models.BooleanField(
                default=True,
                help_text="The customer gets one short message that says how to undo the change.",
                verbose_name="confirm stop and start words",
            ),
        ),
        migrations.AddField(
            model_name="tenant",
            name="opt_in_confirmation",
            field=models.CharField(
                blank=True,
                help_text="Empty for the standard message, in your country's language.",
                max_length=500,
                verbose_name="confirmation of a start word",
            ),
        ),
        migrations.AddField(
            model_name="tenant",
            name="opt_out_confirmation",
            field=models.CharField(
                blank=True,
                help_text="Empty for the standard message, in your country's language.",
                max_length=500,
                verbose_name="confirmation of a stop word",
            ),
        ),
        migrations.AlterField(
            model_name="tenant",
            name="start_words",
            field=models.CharField(
                blank=True,
                default="ALTA, START",
                help_text="Separated by commas. One of these opts them back in.",
                max_length=500,
                verbose_name="start words",
            ),
        ),
        migrations.AlterField(
            model_name="tenant",
            name="stop_words",
            field=models.CharField(
                blank=True,
                default="BAJA, STOP, SAIR",
                help_text="Separated by commas. One of these, alone or with a please or thanks, opts the customer out.",
                max_length=500,
                verbose_name="stop words",
            ),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(
                models.F("tenant"),
                django.db.models.functions.comparison.Coalesce("awaiting_since", "needs_person_since"),
                models.F("id"),
                condition=models.Q(
                    ("awaiting_since__isnull", False), ("needs_person_since__isnull", False), _connector="OR"
                ),
                name="conversation_waiting",
            ),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(
                condition=models.Q(("human_until__isnull", False)),
                fields=["human_until"],
                name="conversation_held",
            ),
        ),
        migrations.AddIndex(
            model_name="conversation",
            index=models.Index(
                condition=models.Q(
                    ("awaiting_since__isnull", False), ("needs_person_since", None), ("with_ai", True)
                ),
                fields=["awaiting_since"],
                name="conversation_left_to_ai",
            ),
        ),
        migrations.AddIndex(
            model_name="message",
            index=models.Index(
                condition=models.Q(("is_waiting", True)), fields=["conversation"], name="message_waiting"
            ),
        ),
        migrations.AddIndex(
            model_name="notification",
            index=models.Index(
                condition=models.Q(("failed_position__isnull", False)),
                fields=["tenant", "-failed_position"],
                name="notification_failed",
            ),
        ),
    ]

"""Marks which entries wait, and which reply covered each of the others, from 0.1.0's summary columns."""

from datetime import timedelta

from django.db import migrations
from django.db.models import Exists, F, Min, OuterRef, Q, Subquery
from django.utils import timezone

LIVE = ("pending", "unknown", "sent", "delivered", "read")
MAY_STILL_FAIL = ("pending", "unknown", "sent")
RECENTLY = timedelta(days=30)


def mark_replies(apps, schema_editor):
    Notification = apps.get_model("conversations", "Notification")
    Conversation = apps.get_model("conversations", "Conversation")
    replies = Notification.objects.filter(kind="reply")
    replies.exclude(message__message_type="reaction").update(covers_up_to=F("position"))
    # It meant nothing without a fallback, and now marks the later parts of an answer.
    replies.filter(send_when_reopened=True, fallback__isnull=True).update(send_when_reopened=False)
    Notification.objects.filter(
        status__in=("failed", "unknown"), position__gt=F("conversation__resolved_position")
    ).exclude(kind="campaign").update(failed_position=F("position"))
    scheduled = replies.filter(status="scheduled").values_list("conversation").annotate(Min("due_at"))
    for conversation_id, due_at in list(scheduled.order_by()):
        Conversation.objects.filter(id=conversation_id).update(scheduled_reply_at=due_at)


def mark_messages(apps, schema_editor):
    Message = apps.get_model("conversations", "Message")
    Notification = apps.get_model("conversations", "Notification")
    replies = Notification.objects.filter(kind="reply", status__in=LIVE)
    later = replies.filter(conversation=OuterRef("conversation"), covers_up_to__gt=OuterRef("position"))
    first_later = Subquery(later.order_by("position").values("pk")[:1])
    unresolved = Message.objects.filter(needs_reply=True, position__gt=F("conversation__resolved_position"))
    unsettled = Q(conversation__in=replies.filter(status__in=MAY_STILL_FAIL).values("conversation"))
    unresolved.filter(unsettled | Q(conversation__awaiting_since__isnull=False)).update(
        covered_by=first_later
    )
    unresolved.filter(covered_by=None, occurred_at__gte=F("conversation__awaiting_since")).update(
        is_waiting=True
    )

    internal = Message.objects.filter(direction="internal")
    # So that reopening a recently resolved conversation brings back what was waiting in it.
    next_resolve = internal.filter(
        conversation=OuterRef("conversation"), position__gt=OuterRef("position"), payload__action="resolve"
    )
    recent = Message.objects.filter(needs_reply=True, conversation__resolved_at__gt=timezone.now() - RECENTLY)
    after_app_reply = Q(conversation__app_replied_at=None) | Q(
        occurred_at__gt=F("conversation__app_replied_at")
    )
    dismissed = recent.filter(~Exists(later)).filter(after_app_reply)
    dismissed.update(covered_by=Subquery(next_resolve.order_by("position").values("pk")[:1]))

    since_handoff = F("conversation__needs_person_since") - timedelta(seconds=1)
    internal.filter(message_type="handoff", occurred_at__gte=since_handoff).update(is_waiting=True)
    # Whatever a key did was credited to the AI, though the key may be a back end's.
    internal.filter(message_type="action", author="ai").update(author="api")


def mark_conversations(apps, schema_editor):
    conversations = apps.get_model("conversations", "Conversation").objects
    conversations.filter(needs_person_since__isnull=False).update(needs_person_reason="handoff")
    # A worker would otherwise announce the end of every hold that there has ever been.
    conversations.filter(human_until__lte=timezone.now()).update(human_until=None)
    after_handoff = Q(needs_person_since=None) | Q(taken_at__gte=F("needs_person_since"))
    conversations.filter(after_handoff, human_until__isnull=False).update(is_taken_over=True)


class Migration(migrations.Migration):
    dependencies = [("conversations", "0005_waiting_entries")]
    operations = [
        migrations.RunPython(step, migrations.RunPython.noop)
        for step in (mark_replies, mark_messages, mark_conversations)
    ]

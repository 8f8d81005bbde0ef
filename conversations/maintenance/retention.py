"""Deletes messages, customers and campaigns that are older than their tenant's retention period."""

from datetime import datetime, timedelta

from django.db.models import Q

from conversations import clock
from conversations.db.changes import retry_races, transaction
from conversations.models import Amendment, Campaign, Conversation, Customer, Message, Tenant
from conversations.services.media.deletion import discard_unused
from conversations.services.threads import access, statuses

BATCH = 500


def apply_retention(now: datetime) -> bool:
    """Deletes one batch for each tenant. Returns True when there may be more."""
    more = False
    for tenant in Tenant.objects.filter(retention_days__isnull=False):
        cutoff = now - timedelta(days=tenant.retention_days or 0)
        more |= _delete_messages(tenant, cutoff) or _delete_idle_customers(tenant, cutoff)
        more |= _delete_campaign(tenant, cutoff)
    return more


@retry_races
def _delete_messages(tenant: Tenant, cutoff: datetime) -> bool:
    old = Message.objects.filter(tenant=tenant, occurred_at__lt=cutoff).exclude(
        notification__status__in=statuses.UNSENT
    )
    found = dict(old.values_list("id", "conversation_id")[:BATCH])
    if not found:
        return False
    with transaction() as changes:
        locked = access.lock_conversations(set(found.values()))
        messages = old.filter(id__in=found, conversation__in=locked)
        files, wamids = (list(messages.values_list(name, flat=True)) for name in ("media_id", "wamid"))
        Amendment.objects.filter(conversation__in=locked, target_wamid__in=filter(None, wamids)).delete()
        messages.delete()
        discard_unused(changes, files)
    return len(found) == BATCH


@retry_races
def _delete_idle_customers(tenant: Tenant, cutoff: datetime) -> bool:
    """Deletes the customers who have no message left. Their opt-outs are kept."""
    idle = Conversation.objects.filter(
        tenant=tenant, recency__lt=clock.microseconds(cutoff), updated_at__lt=cutoff, messages=None
    )
    if ids := list(idle.values_list("id", flat=True)[:BATCH]):
        with transaction():
            still_idle = idle.filter(id__in=access.lock_conversations(ids))
            Customer.objects.filter(conversation__in=list(still_idle)).delete()
    return len(ids) == BATCH


def _delete_campaign(tenant: Tenant, cutoff: datetime) -> bool:
    """Old campaigns go too, since their rows hold phones and the values of messages."""
    over = Q(finished_at__lt=cutoff) | Q(status=Campaign.Status.DRAFT, created_at__lt=cutoff)
    old = Campaign.objects.filter(over, tenant=tenant)
    if not old.exists():
        return False
    with transaction():
        if campaign := old.select_for_update().first():
            rows = list(campaign.rows.values_list("pk", flat=True)[: 10 * BATCH])
            (campaign.rows.filter(pk__in=rows) if rows else campaign).delete()
    return True

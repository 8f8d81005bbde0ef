from django.db import models
from django.db.models import Q
from django.db.models.functions import Coalesce
from django.utils.translation import gettext_lazy as _

from conversations import clock
from conversations.models.accounts import WhatsAppAccount
from conversations.models.base import COPIED_KEY, PublicModel
from conversations.models.customers import Customer
from conversations.models.tenants import Tenant, User

MAX_LABEL = 60
WAITING = Q(awaiting_since__isnull=False) | Q(needs_person_since__isnull=False)
WAITING_SINCE = Coalesce("awaiting_since", "needs_person_since")
LEFT_TO_AGENT = Q(with_ai=True, awaiting_since__isnull=False, needs_person_since=None)


class Reason(models.TextChoices):
    """Why a conversation needs a person even if an agent is on it, most pressing first.

    Each is also the message_type of the thread entry that records it.
    """

    HANDOFF = "handoff"
    STOP_WORD = "stop_word"
    REPLY_FAILED = "reply_failed"
    AGENT_LATE = "agent_late"


def _view_index(name: str, condition: Q) -> models.Index:
    return models.Index(fields=["tenant", "-recency", "-id"], condition=condition, name=name)


class Label(PublicModel):
    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="labels", db_index=False)
    name = models.CharField(_("name"), max_length=MAX_LABEL)

    class Meta:
        verbose_name = _("label")
        verbose_name_plural = _("labels")
        constraints = [models.UniqueConstraint(fields=["tenant", "name"], name="one_label")]

    def __str__(self) -> str:
        return self.name


class Conversation(PublicModel):
    """Its row is the lock for itself, its customer, its messages and its notifications."""

    tenant = models.ForeignKey(Tenant, models.CASCADE, **COPIED_KEY)
    account = models.ForeignKey(WhatsAppAccount, models.CASCADE, **COPIED_KEY)
    customer = models.OneToOneField(Customer, models.CASCADE, related_name="conversation")
    created_at = models.DateTimeField(default=clock.now)
    updated_at = models.DateTimeField()
    # What lists sort by: updated_at in microseconds, or 0 while there are only campaign messages.
    recency = models.BigIntegerField(default=0)

    # A position is the microsecond at which a message arrived here, and only grows.
    last_position = models.BigIntegerField(default=0)
    last_customer_position = models.BigIntegerField(default=0)

    # Only services/threads/transitions.py writes the columns from here to the assignee.
    last_customer_at = models.DateTimeField(null=True)  # By Meta's clock; the window starts here
    app_replied_at = models.DateTimeField(null=True)  # From the WhatsApp Business app
    unread_count = models.PositiveIntegerField(default=0)
    scheduled_reply_at = models.DateTimeField(null=True)  # The next one

    # These four summarise the thread's waiting entries, so that lists need not read them.
    awaiting_since = models.DateTimeField(null=True)
    needs_person_since = models.DateTimeField(null=True)
    needs_person_reason = models.CharField(max_length=16, choices=Reason, blank=True)
    failed_reply_position = models.BigIntegerField(default=0)  # Of the newest entry about a failed reply

    with_ai = models.BooleanField(default=False)
    human_until = models.DateTimeField(null=True)
    is_taken_over = models.BooleanField(default=False)  # False while only a handoff holds it
    taken_at = models.DateTimeField(null=True)  # Agents' replies from before this are void
    opened_at = models.DateTimeField(null=True)  # The first customer message since it was last resolved
    resolved_at = models.DateTimeField(null=True)
    assignee = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+", db_index=False)
    labels = models.ManyToManyField(Label, related_name="conversations")

    class Meta:
        indexes = [
            models.Index(fields=["tenant", "-recency", "-id"], name="conversation_list"),
            _view_index("conversation_awaiting", Q(awaiting_since__isnull=False)),
            # The inbox's views. A conversation is in few of them at a time, and a campaign's in none.
            models.Index("tenant", WAITING_SINCE, "id", condition=WAITING, name="conversation_waiting"),
            _view_index("conversation_unassigned", Q(opened_at__isnull=False, assignee=None, with_ai=False)),
            _view_index("conversation_with_ai", Q(with_ai=True)),
            _view_index("conversation_resolved", Q(resolved_at__isnull=False)),
            models.Index(
                fields=["tenant", "assignee", "-recency", "-id"],
                condition=Q(assignee__isnull=False, resolved_at=None),
                name="conversation_assigned",
            ),
            models.Index(
                fields=["tenant", "last_customer_at", "id"],
                condition=Q(opened_at__isnull=False),
                name="conversation_closing",
            ),
            # These two serve the worker that ends holds and notices late agents.
            models.Index(
                fields=["human_until"], condition=Q(human_until__isnull=False), name="conversation_held"
            ),
            models.Index(fields=["awaiting_since"], condition=LEFT_TO_AGENT, name="conversation_left_to_ai"),
        ]

    @property
    def customer_phone(self) -> str | None:
        return self.customer.phone

    @property
    def customer_name(self) -> str:
        return self.customer.name


class MergedConversation(models.Model):
    """Keeps the UUID of a conversation working after it was merged into another."""

    id = models.UUIDField(primary_key=True)
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="merged")

"""Arranges a page of a thread for its template: days, runs, quotes, reactions and authors."""

from dataclasses import dataclass, field
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext_lazy

from conversations.models import Message, Notification
from conversations.models.notifications import Status
from conversations.panel import wording
from conversations.services.common import representations
from conversations.services.inbox.timeline import Page
from conversations.services.threads import statuses

_TICKS = {
    "scheduled": ("calendar-clock", pgettext_lazy("message", "Scheduled")),
    "held": ("hourglass", pgettext_lazy("message", "Waiting for the customer")),
    "cancelled": ("ban", pgettext_lazy("message", "Cancelled")),
    "pending": ("clock-3", pgettext_lazy("message", "Not sent yet")),
    "unknown": ("circle-question-mark", pgettext_lazy("message", "Not confirmed")),
    "sent": ("check", pgettext_lazy("message", "Sent")),
    "failed": ("circle-alert", pgettext_lazy("message", "Not sent")),
    "delivered": ("check-check", pgettext_lazy("message", "Delivered")),
    "read": ("check-check", pgettext_lazy("message", "Read")),
}
_ACTIONS = {
    "take_over": gettext_lazy("%(who)s took over"),
    "hand_back": gettext_lazy("%(who)s handed back to the AI"),
    "resolve": gettext_lazy("%(who)s resolved the conversation"),
    "reopen": gettext_lazy("%(who)s reopened the conversation"),
    "assign": gettext_lazy("%(who)s assigned it to %(to)s"),
    "unassign": gettext_lazy("%(who)s left it unassigned"),
    "opt_out": gettext_lazy("%(who)s turned marketing off for this customer"),
    "opt_in": gettext_lazy("%(who)s turned marketing on for this customer"),
}
# What the product did by itself, or at the customer's word.
_AUTOMATIC_ACTIONS = {
    "take_over_in_app": gettext_lazy("Staff took over in the WhatsApp Business app"),
    "hold_ended": gettext_lazy("Staff have been idle, so the AI may answer again"),
    "reopen": gettext_lazy("Reopened, because a reply did not go"),
    "unassign": gettext_lazy("Left unassigned, because its owner left the company"),
    "merge": gettext_lazy("Joined with this customer's other conversation"),
    "opt_out": gettext_lazy("The customer opted out of marketing"),
    "opt_in": gettext_lazy("The customer opted back in to marketing"),
}
_PLAYABLE = ("image", "sticker", "video", "audio")


@dataclass
class Entry:
    message: Message
    quoted: Message | None
    starts_day: bool = False
    starts_run: bool = True
    reactions: dict[str, str] = field(default_factory=dict)  # By direction: each side has one

    def __post_init__(self) -> None:
        message = self.message
        self.kind, self.payload = message.message_type, message.payload
        self.notification: Notification | None = getattr(message, "notification", None)
        self.notice = wording.notice(self.kind, self.payload)
        self.time = f"{timezone.localtime(message.occurred_at):%H:%M}"
        self.status = self.notification.status if self.notification else Status.SENT.value
        self.tick_icon, self.tick_words = _TICKS[self.status]
        self.error = representations.error_json(self.notification) if self.notification else None
        self.has_gone = self.status in (Status.SENT, Status.DELIVERED, Status.READ)
        self.can_quote = self.has_gone and self.kind != "reaction" and not self.notice
        self.can_resend = bool(self.notification and statuses.can_resend(self.notification))
        self.can_dismiss = bool(self.notification and self.notification.failed_position)
        # Not each message for the moment that it takes to send, only those that are kept waiting.
        self.can_cancel = bool(self.notification and statuses.can_cancel(self.notification)) and (
            self.status != Status.PENDING or self.error is not None
        )

    @property
    def author(self) -> str:
        message, key = self.message, self.notification and self.notification.api_key
        if message.direction == Message.Direction.INBOUND:
            return ""
        if message.author == Message.Author.CAMPAIGN:
            return _("Campaign")
        if message.author == Message.Author.HUMAN:
            from_app = message.wamid is not None
            return str(message.user or (_("WhatsApp Business app") if from_app else _("A former colleague")))
        role = _("AI") if message.author == Message.Author.AI else "API"
        if name := key.name if key else self.payload.get("key_name"):
            return f"{role} · {name}"
        is_ours = message.direction == Message.Direction.OUTBOUND and self.kind == "text" and role == "API"
        return _("Automatic message") if is_ours else role

    @property
    def line(self) -> str:
        """The words of what shows as a line across the thread, not as a bubble."""
        if self.kind == "action" and self.message.direction == Message.Direction.INTERNAL:
            words = (_ACTIONS if self.message.author else _AUTOMATIC_ACTIONS).get(self.payload["action"], "")
            return str(words) % {"who": self.author, "to": self.payload.get("to")}
        return self.payload.get("body", "") if self.kind == "system" else ""

    @property
    def reason(self) -> str:
        """Why this entry calls for a person, if it does."""
        is_internal = self.message.direction == Message.Direction.INTERNAL
        return wording.reason_label(self.kind) if is_internal else ""

    @property
    def player(self) -> str:
        kind = self.payload.get("header_type", self.kind)
        return kind if kind in _PLAYABLE else ""


def arrange(page: Page) -> list[Entry]:
    entries: dict[Any, Entry] = {}
    before, last = page.previous, None
    for message in page.messages:
        entry = Entry(message, page.targets.get(message.quoted_wamid or ""))
        if entry.kind == "reaction" and entry.has_gone and entry.quoted and entry.quoted.id in entries:
            entries[entry.quoted.id].reactions[message.direction] = entry.payload.get("emoji", "")
            continue
        day = timezone.localdate(message.occurred_at)
        entry.starts_day = before is None or timezone.localdate(before.occurred_at) != day
        entry.starts_run = entry.starts_day or last is None or _voice(last) != _voice(entry)
        entries[message.id] = last = entry
        before = message
    return list(entries.values())


def _voice(entry: Entry) -> tuple[str, str, bool]:
    return entry.message.direction, entry.author, bool(entry.line)

"""Short words for customers, times and messages."""

from contextlib import suppress
from datetime import date, datetime
from typing import Any

import phonenumbers
from django.utils import timezone
from django.utils.dateformat import format as format_date
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext

from conversations import clock
from conversations.models import Customer, Message
from conversations.models.conversations import Reason
from conversations.panel.formatting import without_marks
from conversations.services.common.refusals import Refusal
from conversations.services.inbox.search import words_in
from conversations.text import fold

SUMMARY_LENGTH = 120
_NEAR_DAYS = {1: gettext_lazy("Yesterday"), 0: gettext_lazy("Today"), -1: gettext_lazy("Tomorrow")}
_REASONS: dict[str, Any] = {
    Reason.HANDOFF: gettext_lazy("The AI asks for a person"),
    Reason.STOP_WORD: gettext_lazy("The customer may be asking to opt out"),
    Reason.REPLY_FAILED: gettext_lazy("A reply did not reach the customer"),
    Reason.AGENT_LATE: gettext_lazy("The AI has left the customer waiting"),
}
# What the panel calls the arguments that people type.
_FIELD_LABELS = {
    "text": gettext_lazy("Your reply"),
    "caption": gettext_lazy("Your reply"),
    "note": gettext_lazy("Private note"),
    "name": gettext_lazy("Label"),
    "file": gettext_lazy("File"),
    "place": gettext_lazy("Coordinates or map link"),
    "location_name": gettext_lazy("Name of the place"),
    "address": gettext_lazy("Address"),
    "when": gettext_lazy("Date and time"),
    "to": gettext_lazy("Customer's phone"),
    "template": gettext_lazy("Template"),
    "reply_to_message_id": gettext_lazy("Quoted message"),
    "q": gettext_lazy("Search"),
}
_KINDS = {
    "image": ("image", gettext_lazy("Photo")),
    "video": ("video", gettext_lazy("Video")),
    "audio": ("mic", gettext_lazy("Audio")),
    "document": ("file-text", gettext_lazy("Document")),
    "sticker": ("sticker", gettext_lazy("Sticker")),
    "location": ("map-pin", gettext_lazy("Location")),
    "contacts": ("contact", gettext_lazy("Contact")),
    "order": ("shopping-bag", gettext_lazy("Order")),
    "template": ("layout-template", gettext_lazy("Template")),
    "reaction": ("smile", gettext_lazy("Reaction removed")),
    "note": ("lock", gettext_lazy("Private note")),
    "call": ("phone-missed", ""),
}


def spaced_phone(phone: str | None) -> str:
    with suppress(phonenumbers.NumberParseException):
        number = phonenumbers.parse(phone or "")
        return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.INTERNATIONAL)
    return phone or ""


def customer_name(customer: Customer) -> str:
    handle = f"@{customer.username}" if customer.username else _("Customer")
    return customer.name or spaced_phone(customer.phone) or handle


def first_name(customer: Customer) -> str:
    return next((word for word in customer.name.split() if word[0].isalpha()), "")


def day_name(moment: datetime) -> str:
    return _day_name(*_local_and_today(moment))


def _local_and_today(moment: datetime) -> tuple[datetime, date]:
    zone = timezone.get_current_timezone()  # A slow look-up, which a list makes for each row
    return moment.astimezone(zone), clock.now().astimezone(zone).date()


def _day_name(local: datetime, today: date) -> str:
    if (days_ago := (today - local.date()).days) in _NEAR_DAYS:
        return str(_NEAR_DAYS[days_ago])
    if local.year == today.year:
        return format_date(local, pgettext("date format", "M j"))
    return format_date(local, pgettext("date format", "M j, Y"))


def short_time(moment: datetime) -> str:
    local, today = _local_and_today(moment)
    return f"{local:%H:%M}" if local.date() == today else _day_name(local, today)


def day_and_time(moment: datetime) -> str:
    return f"{day_name(moment)}, {timezone.localtime(moment):%H:%M}"


def notice(kind: str, payload: dict) -> str:
    """For a message whose stored words are ours, in English, and not the customer's."""
    if payload.get("deleted"):
        return _("This message was deleted.")
    if payload.get("unreadable"):
        return _(
            "WhatsApp did not pass on this message. Ask the customer to send it again, as text or a file."
        )
    return _("The customer called on WhatsApp.") if kind == "call" else ""


def reason_label(reason: str) -> str:
    """Empty for anything but a reason to need a person."""
    return str(_REASONS.get(reason, ""))


def refusal_message(refusal: Refusal) -> str:
    """A refusal about an argument begins with its name in the API, which staff do not know."""
    first_word, _space, rest = refusal.message.partition(" ")
    if first_word == refusal.field and first_word in _FIELD_LABELS:
        return f"“{_FIELD_LABELS[first_word]}” {rest}"
    return refusal.message


def full_text(kind: str, payload: dict) -> str:
    words = payload.get("body") or payload.get("filename") or payload.get("name") or ""
    return notice(kind, payload) or str(words) or str(_KINDS.get(kind, ("", ""))[1])


def summary(kind: str, payload: dict, around: str = "") -> str:
    """One line. With `around`, it starts shortly before the longest of those words."""
    text, longest = full_text(kind, payload), max(words_in(around), key=len, default="")
    start = max(0, fold(text).find(longest) - 16)
    return ("…" if start else "") + without_marks(text[start : start + SUMMARY_LENGTH])


def message_summary(message: Message, around: str = "") -> str:
    return summary(message.message_type, message.payload, around)


def kind_icon(kind: str) -> str:
    return _KINDS.get(kind, ("", ""))[0]

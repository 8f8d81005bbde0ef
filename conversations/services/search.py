"""Finds conversations by their customer's phone or name, or by what was written in them."""

from uuid import UUID

from conversations.models import Customer, Message
from conversations.services import phones
from conversations.text import fold

MAX_MATCHES = 200  # The newest customers, and as many messages
MIN_TEXT_LENGTH = 3  # The trigram index cannot serve less
MAX_NAME_WORDS = 8  # The first ones count


def customer_terms(typed: str) -> list[tuple[str, str]]:
    """The look-ups and values that a customer must all match. Each word of a name stands alone,
    as people leave out a second name or put the surname first."""
    digits = phones.bare(typed).replace("+", "")
    if not digits or digits.isdecimal():
        lookup, terms = "phone_search__contains", [phones.searchable(digits)]
    else:
        lookup, terms = "name_search__contains", [word.strip("@,") for word in fold(typed).split()]
    return [(lookup, term) for term in terms if term][:MAX_NAME_WORDS]


def search(tenant_id: UUID, typed: str) -> tuple[set[UUID], dict[UUID, Message]]:
    """The conversations, and the newest matching message of those that were found only by one."""
    terms = customer_terms(typed)
    customers = Customer.objects.filter(*terms, tenant_id=tenant_id).order_by("-id")
    by_customer = set(customers.values_list("conversation", flat=True)[:MAX_MATCHES]) if terms else set()

    by_text: dict[UUID, Message] = {}
    if len(words := fold(typed)) >= MIN_TEXT_LENGTH:
        messages = Message.objects.filter(tenant_id=tenant_id, search_text__contains=words).order_by("-id")
        for message in messages[:MAX_MATCHES]:
            if message.conversation_id not in by_customer:
                by_text.setdefault(message.conversation_id, message)
    return {*by_customer, *by_text}, by_text

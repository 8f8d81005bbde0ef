"""Finds conversations by their customer's phone or name, or by what was written in them."""

from uuid import UUID

from conversations.models import Customer, Message
from conversations.services.listing import search_term
from conversations.text import fold

MAX_MATCHES = 200  # The newest customers, and as many messages
MIN_TEXT_LENGTH = 3  # The trigram index cannot serve less


def search(tenant_id: UUID, typed: str) -> tuple[set[UUID], dict[UUID, Message]]:
    """The conversations, and the newest matching message of those that were found only by one."""
    column, term = search_term(typed)
    customers = Customer.objects.filter(tenant_id=tenant_id, **{f"{column}__contains": term}).order_by("-id")
    by_customer = set(customers.values_list("conversation", flat=True)[:MAX_MATCHES]) if term else set()

    by_text: dict[UUID, Message] = {}
    if len(words := fold(typed)) >= MIN_TEXT_LENGTH:
        messages = Message.objects.filter(tenant_id=tenant_id, search_text__contains=words).order_by("-id")
        for message in messages[:MAX_MATCHES]:
            if message.conversation_id not in by_customer:
                by_text.setdefault(message.conversation_id, message)
    return {*by_customer, *by_text}, by_text

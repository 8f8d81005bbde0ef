"""Finds conversations by their customer's phone or name, or by what was written in them."""

import re
from typing import Annotated
from uuid import UUID

from annotated_types import MaxLen
from django.db.models import OuterRef, Q, QuerySet, Subquery

from conversations.models import Conversation, Message
from conversations.services.common import phones
from conversations.text import fold

MIN_WORD_LENGTH = 3  # The trigram index cannot serve less, so one word must be this long
MAX_WORDS = 8  # The first ones count
# Keyboards differ in the apostrophes and quotes that they type, and WhatsApp's marks are not read out.
_BETWEEN_WORDS = re.compile(r"""[\s'’‘ʼ`"“”«»*~]+""")
_AROUND_A_WORD = "@,.;:¿?¡!()_"

SearchText = Annotated[str, MaxLen(200)]


def words_in(typed: str) -> list[str]:
    words = (word.strip(_AROUND_A_WORD) for word in _BETWEEN_WORDS.split(fold(typed)))
    return [word for word in words if word][:MAX_WORDS]


def customer_terms(typed: str) -> list[tuple[str, str]]:
    """The look-ups and values that a customer must all match. Each word of a name stands alone,
    as people leave out a second name or put the surname first."""
    digits = phones.bare(typed).replace("+", "")
    if not digits or digits.isdecimal():
        return [("phone_search__contains", term) for term in [phones.searchable(digits)] if term]
    return [("name_search__contains", word) for word in words_in(typed) or [fold(typed)]]


class Search:
    def __init__(self, tenant_id: UUID, typed: str) -> None:
        self._tenant_id = tenant_id
        self._customer = [(f"customer__{lookup}", term) for lookup, term in customer_terms(typed)]
        words = words_in(typed)
        is_long_enough = any(len(word) >= MIN_WORD_LENGTH for word in words)
        self._text = [Q(search_text__contains=word) for word in words] if is_long_enough else []
        self._only_by_text: set[UUID] = set()

    def ids(self, narrowing: Q, limit: int, skip: int) -> list[UUID]:
        """Newest first. Two queries are merged, since each has its own indexes and an OR would use none."""
        ours = Conversation.objects.filter(narrowing, tenant_id=self._tenant_id)

        def newest(found: QuerySet[Conversation]) -> set[tuple[int, UUID]]:
            return set(found.order_by("-recency", "-id").values_list("recency", "id")[: skip + limit])

        by_customer = newest(ours.filter(*self._customer)) if self._customer else set()
        by_text = newest(ours.filter(id__in=self._messages().values("conversation"))) if self._text else set()
        self._only_by_text = {id_ for _, id_ in by_text - by_customer}
        return [id_ for _, id_ in sorted(by_customer | by_text, reverse=True)[skip : skip + limit]]

    def matches(self, ids: list[UUID]) -> dict[UUID, Message]:
        """The newest matching message of each of these that `ids` found only by a message."""
        thread = Message.objects.filter(*self._text, conversation=OuterRef("id"))
        newest = Subquery(thread.order_by("-occurred_at", "-position").values("id")[:1])
        found = Conversation.objects.filter(id__in=self._only_by_text.intersection(ids)).annotate(
            match=newest
        )
        return {
            message.conversation_id: message
            for message in Message.objects.filter(id__in=found.values("match"))
        }

    def _messages(self) -> QuerySet[Message]:
        return Message.objects.filter(*self._text, tenant_id=self._tenant_id)

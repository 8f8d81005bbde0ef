"""Sends templates to phones, one or a thousand in the same number of queries."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, NotRequired, TypeVar
from uuid import UUID

from typing_extensions import TypedDict

from conversations.db.changes import Changes, retry_races, transaction
from conversations.models import Customer
from conversations.models.notifications import Kind
from conversations.services.common.actors import Actor
from conversations.services.common.phones import phone_key
from conversations.services.common.refusals import Refusal
from conversations.services.common.representations import Id
from conversations.services.common.schemas import OneOf
from conversations.services.contacts.consent import Consents
from conversations.services.contacts.identity import Directory
from conversations.services.media.attachments import KnownMedia
from conversations.services.sending.addressing import Addressed, Addresser, NewNotification
from conversations.services.sending.idempotency import FirstAnswers
from conversations.services.templates.usage import (
    needs_consent,
    template_obstacle,
)
from conversations.services.threads import access, outbox, transitions
from conversations.whatsapp.errors import CAUSES
from conversations.whatsapp.incoming import Person

T = TypeVar("T")


class Acceptance(TypedDict):
    notification_id: Id
    status: Annotated[str, OneOf(["pending", "scheduled"])]
    conversation_id: Id
    to: str
    duplicate: NotRequired[bool]


def notify(actor: Actor, request: NewNotification) -> Acceptance:
    (result,) = notify_many(actor, [request])
    if isinstance(result, Refusal):
        raise result
    return result


@retry_races
def start_conversation(actor: Actor, request: NewNotification) -> Acceptance:
    """A person writes first, and so owns and holds the conversation."""
    with transaction() as changes:
        (result,) = queue_many(changes, actor, [request], Kind.NOTIFICATION)
        if isinstance(result, Refusal):
            raise result
        if not result.get("duplicate"):
            changes.flush()
            conversation = access.get_conversation(actor, UUID(result["conversation_id"]), lock=True)
            transitions.take_over(changes, conversation, actor)
    return result


@retry_races
def notify_many(actor: Actor, requests: Sequence[NewNotification]) -> list[Acceptance | Refusal]:
    with transaction() as changes:
        return queue_many(changes, actor, requests, Kind.NOTIFICATION)


def queue_many(
    changes: Changes, actor: Actor, requests: Sequence[NewNotification], kind: Kind, **fields: Any
) -> list[Acceptance | Refusal]:
    """For each request, its acceptance or its refusal. A refusal harms no other request."""
    addresser = Addresser(actor.tenant_id, requests)
    addressed = [or_refusal(addresser.address, request) for request in requests]
    valid = [item for item in addressed if isinstance(item, Addressed)]
    directory = Directory(changes, [(item.account, Person(item.phone)) for item in valid])
    answers = FirstAnswers(actor.tenant_id, [request.idempotency_key for request in requests])
    known_media = KnownMedia(actor.tenant_id, [item.content for item in valid])

    def customer_of(item: Addressed) -> Customer:
        holder = directory.holder(item.account, item.phone)
        stranger = {"tenant_id": actor.tenant_id, "phone": item.phone, "phone_key": phone_key(item.phone)}
        return holder.customer if holder else Customer(**stranger)

    # A campaign meets its obstacles at sending, where each is recorded for its results and the reports.
    checked = [] if kind == Kind.CAMPAIGN else valid
    consents = Consents([customer_of(item) for item in checked if needs_consent(item.template)])

    def accept(request: NewNotification, item: Addressed | Refusal) -> Acceptance:
        if first := answers.recall(request.idempotency_key, request):
            return first
        if isinstance(item, Refusal):
            raise item
        if checked and (code := template_obstacle(item.template, customer_of(item), consents)):
            raise Refusal(code, str(CAUSES[code].message), field="to")
        content, media_file_id = known_media.attach(item.content)
        conversation = directory.for_phone(item.account, item.phone)
        times: dict[str, Any] = {"send_at": request.send_at, "expires_at": request.expires_at}
        notification = outbox.create(
            changes, conversation, content, actor, kind, media_file_id=media_file_id, **times, **fields
        )
        answer: Acceptance = {
            "notification_id": str(notification.pk),
            "status": str(notification.status),
            "conversation_id": str(conversation.id),
            "to": item.phone,
        }
        answers.remember(changes, request.idempotency_key, request, answer)
        return answer

    return [or_refusal(accept, request, item) for request, item in zip(requests, addressed, strict=True)]


def or_refusal(action: Callable[..., T], *args: object) -> T | Refusal:
    try:
        return action(*args)
    except Refusal as refusal:
        return refusal

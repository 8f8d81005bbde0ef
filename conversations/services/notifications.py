"""Sends templates to phones, one or a thousand in the same number of queries; cancels and resends."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any, TypeVar
from uuid import UUID

from django.db.models import Q
from django.utils.translation import gettext as _

from conversations import clock
from conversations.db.changes import Changes, retry_races, transaction
from conversations.models import Customer, Notification, Template, Tenant, WhatsAppAccount
from conversations.models.notifications import Kind, Status
from conversations.services import access, handling, outbox, statuses, templates, transitions, window
from conversations.services.actors import Actor
from conversations.services.arguments import Arguments, Values, missing
from conversations.services.catalogue import account_not_found
from conversations.services.consent import Consents
from conversations.services.idempotency import MAX_KEY_LENGTH, FirstAnswers
from conversations.services.identity import Directory
from conversations.services.media import KnownMedia
from conversations.services.phones import parse_phone, phone_key
from conversations.services.refusals import Invalid, Refusal
from conversations.services.replies import window_closed
from conversations.services.shapes import Json
from conversations.whatsapp.content import Content
from conversations.whatsapp.errors import CAUSES
from conversations.whatsapp.incoming import Person

T = TypeVar("T")


@dataclass(frozen=True)
class Request:
    to: str
    template: str  # A name or a UUID
    language: str | None = None
    parameters: Values | None = None
    account_id: UUID | None = None
    send_at: datetime | None = None
    expires_at: datetime | None = None
    idempotency_key: str | None = None


@dataclass(frozen=True)
class _Addressed:
    account: WhatsAppAccount
    phone: str
    template: Template
    content: Content


def read_request(arguments: Arguments) -> Request:
    to, template = arguments.text("to", 64), arguments.text("template", 512)
    if not to or not template:
        raise missing("template" if to else "to")
    return Request(
        to=to,
        template=template,
        language=arguments.text("language", 32),
        parameters=arguments.values("parameters"),
        account_id=arguments.uuid("whatsapp_account_id"),
        send_at=arguments.time("send_at"),
        expires_at=arguments.time("expires_at"),
        idempotency_key=arguments.text("idempotency_key", MAX_KEY_LENGTH),
    )


def notify(actor: Actor, request: Request) -> Json:
    (result,) = notify_many(actor, [request])
    if isinstance(result, Refusal):
        raise result
    return result


@retry_races
def start_conversation(actor: Actor, request: Request) -> Json:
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
def notify_many(actor: Actor, requests: Sequence[Request]) -> list[Json | Refusal]:
    with transaction() as changes:
        return queue_many(changes, actor, requests, Kind.NOTIFICATION)


def queue_many(
    changes: Changes, actor: Actor, requests: Sequence[Request], kind: Kind, **fields: Any
) -> list[Json | Refusal]:
    """For each request, its acceptance or its refusal. A refusal harms no other request."""
    catalogue = _Catalogue(actor.tenant_id, requests)
    addressed = [_or_refusal(catalogue.address, request) for request in requests]
    valid = [item for item in addressed if isinstance(item, _Addressed)]
    directory = Directory(changes, [(item.account, Person(item.phone)) for item in valid])
    answers = FirstAnswers(actor.tenant_id, [request.idempotency_key for request in requests])
    known_media = KnownMedia(actor.tenant_id, [item.content for item in valid])

    def customer_of(item: _Addressed) -> Customer:
        holder = directory.holder(item.account, item.phone)
        stranger = {"tenant_id": actor.tenant_id, "phone": item.phone, "phone_key": phone_key(item.phone)}
        return holder.customer if holder else Customer(**stranger)

    # A campaign meets its obstacles at sending, where each is recorded for its results and the reports.
    checked = [] if kind == Kind.CAMPAIGN else valid
    consents = Consents([customer_of(item) for item in checked if templates.needs_consent(item.template)])

    def accept(request: Request, item: _Addressed | Refusal) -> Json:
        if first := answers.recall(request.idempotency_key, request):
            return first
        if isinstance(item, Refusal):
            raise item
        if checked and (code := templates.obstacle(item.template, customer_of(item), consents)):
            raise Refusal(code, str(CAUSES[code].words), field="to")
        content, media_file_id = known_media.attach(item.content)
        conversation = directory.for_phone(item.account, item.phone)
        times: dict[str, Any] = {"send_at": request.send_at, "expires_at": request.expires_at}
        notification = outbox.create(
            changes, conversation, content, actor, kind, media_file_id=media_file_id, **times, **fields
        )
        answer = {
            "notification_id": str(notification.pk),
            "status": str(notification.status),
            "conversation_id": str(conversation.id),
            "to": item.phone,
        }
        answers.remember(changes, request.idempotency_key, request, answer)
        return answer

    return [_or_refusal(accept, request, item) for request, item in zip(requests, addressed, strict=True)]


def find_template(tenant_id: UUID, request: Request) -> tuple[WhatsAppAccount, Template]:
    return _Catalogue(tenant_id, [request]).find(request)


def _or_refusal(action: Callable[..., T], *args: object) -> T | Refusal:
    try:
        return action(*args)
    except Refusal as refusal:
        return refusal


class _Catalogue:
    """The tenant's numbers, and the templates that a batch names."""

    def __init__(self, tenant_id: UUID, requests: Sequence[Request]) -> None:
        self._country = Tenant.objects.values_list("country", flat=True).get(id=tenant_id)
        self._accounts = list(WhatsAppAccount.objects.filter(tenant_id=tenant_id))
        names, ids = {request.template.lower() for request in requests}, set()
        for name in names:
            with suppress(ValueError):
                ids.add(UUID(name))
        self._templates: dict[tuple[str, str], list[Template]] = {}
        for template in Template.objects.filter(Q(name__in=names) | Q(id__in=ids), tenant_id=tenant_id):
            for name in (template.name, str(template.id)):
                self._templates.setdefault((template.waba_id, name), []).append(template)

    def find(self, request: Request) -> tuple[WhatsAppAccount, Template]:
        account = self._account(request.account_id)
        return account, self._template(account, request)

    def address(self, request: Request) -> _Addressed:
        phone = parse_phone(request.to, self._country)
        account, template = self.find(request)
        content = templates.fill(
            template, request.parameters or [], field="template", values_field="parameters"
        )
        if request.expires_at and request.expires_at <= max(clock.now(), request.send_at or clock.now()):
            raise Invalid("expires_at", _("expires_at must be later than now and than send_at."))
        return _Addressed(account, phone, template, content)

    def _account(self, account_id: UUID | None) -> WhatsAppAccount:
        found = [account for account in self._accounts if account_id in (None, account.id)]
        if not found:
            raise account_not_found()
        if len(found) > 1:
            raise Invalid(
                "whatsapp_account_id", _("whatsapp_account_id is required, since there are several numbers.")
            )
        return found[0]

    def _template(self, account: WhatsAppAccount, request: Request) -> Template:
        found = self._templates.get((account.waba_id, request.template.lower()), [])
        if request.language:
            found = [t for t in found if t.language.lower() == request.language.lower().replace("-", "_")]
        found = [template for template in found if template.status != Template.DELETED] or found[:1]
        if not found:
            raise templates.template_not_found("template")
        if len(found) > 1:
            languages = ", ".join(sorted(template.language for template in found))
            raise Invalid(
                "language", _("language is required, since the template exists in: %s.") % languages
            )
        return found[0]


@retry_races
def cancel(actor: Actor, notification_id: UUID) -> Notification:
    with transaction() as changes:
        notification = access.get_notification(actor, notification_id, lock=True)
        if notification.status != Status.CANCELLED:
            if not statuses.can_cancel(notification):
                raise Refusal(
                    "not_cancellable", _("This message is on its way or has gone, so it cannot be cancelled.")
                )
            outbox.set_status(changes, notification, Status.CANCELLED)
    return notification


@retry_races
def resend(actor: Actor, notification_id: UUID) -> Notification:
    """Try a failed or unknown message again, on purpose, under the same id."""
    with transaction() as changes:
        notification = access.get_notification(actor, notification_id, lock=True)
        conversation = notification.conversation
        if notification.status not in statuses.FAILED_OR_UNKNOWN:
            raise Refusal("not_resendable", _("Only a failed or unknown message can be resent."))
        changes.set(notification, window_refused_at=None)
        if window.shuts_out(notification, clock.now()) and not notification.fallback:
            raise window_closed(conversation)
        if notification.kind == Kind.REPLY and actor.user is None:
            handling.refuse_agent_while_human(conversation)
        outbox.resend(changes, notification, actor)
    return notification

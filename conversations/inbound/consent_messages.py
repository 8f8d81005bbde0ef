"""Decides whether a customer's message asks to opt out or in, and confirms a change."""

from typing import NamedTuple

from conversations import clock
from conversations.db.changes import Changes
from conversations.models import Conversation, Message, Tenant
from conversations.models.notifications import Kind, Status
from conversations.services.common import window
from conversations.services.common.actors import Actor
from conversations.services.contacts import consent_words
from conversations.services.sending.reply_content import text_content
from conversations.services.spreadsheets import locales
from conversations.services.threads import outbox

# A tap on one of our own buttons or list rows counts only by its id.
_CHOICE_IDS = {"opt_out": True, "opt_in": False}


class _Wording(NamedTuple):
    opted_out: str
    opted_in: str
    undo_with_word: str
    undo_without_word: str
    usual_words: tuple[str, str]


# These are for customers, who also speak Portuguese, so they are not in the panel's catalog.
_WORDINGS = {
    "es": _Wording(
        "Listo, ya no recibirás promociones.",
        "Listo, volverás a recibir promociones.",
        "Si cambias de opinión, responde %s.",
        "Si cambias de opinión, escríbenos.",
        ("baja", "alta"),
    ),
    "pt": _Wording(
        "Pronto, você não receberá mais promoções.",
        "Pronto, você voltará a receber promoções.",
        "Se mudar de ideia, responda %s.",
        "Se mudar de ideia, fale com a gente.",
        ("sair", "start"),
    ),
    "en": _Wording(
        "Done. You will get no more promotions.",
        "Done. You will get promotions again.",
        "If you change your mind, reply %s.",
        "If you change your mind, write to us.",
        ("stop", "start"),
    ),
}


class Request(NamedTuple):
    opted_out: bool
    is_typed: bool
    is_an_answer: bool = False  # We had asked a question with that word, so it changes nothing.


def read_request(
    changes: Changes, tenant: Tenant, conversation: Conversation, message: Message
) -> Request | None:
    """None for a message that says nothing about consent."""
    kind, text = message.message_type, str(message.payload.get("body", ""))
    if kind == "interactive":
        opted_out = _CHOICE_IDS.get(str(message.payload.get("id")))
        return None if opted_out is None else Request(opted_out, is_typed=False)
    if kind not in ("text", "button"):
        return None
    if kind == "button" and consent_words.bare_words(text) in consent_words.STANDARD_OPT_OUT_LABELS:
        return Request(opted_out=True, is_typed=False)
    for opted_out, setting in ((True, tenant.stop_words), (False, tenant.start_words)):
        if keyword := consent_words.keyword_in(text, setting):
            is_typed = kind == "text"
            changes.flush()
            return Request(opted_out, is_typed, is_typed and _was_asked(conversation, message, keyword))
    return None


def _was_asked(conversation: Conversation, answer: Message, keyword: str) -> bool:
    ours = conversation.messages.filter(
        direction=Message.Direction.OUTBOUND, in_history=True, occurred_at__lte=answer.occurred_at
    )
    received = ours.exclude(message_type="reaction").exclude(notification__status=Status.FAILED)
    last = received.order_by("occurred_at", "position").last()
    if last is None or last.message_type == "template":
        return False
    body = str(last.payload.get("body") or "")
    if consent_words.mentions(keyword, body):
        return consent_words.is_asked_about(keyword, body)
    # Typing the label of one of our buttons or rows is the same as tapping it.
    choices = [*last.payload.get("buttons", []), *last.payload.get("list_rows", [])]
    labels = [choice.get("text") or choice["title"] for choice in choices if choice["id"] not in _CHOICE_IDS]
    return keyword in map(consent_words.bare_words, labels)


def confirm(changes: Changes, tenant: Tenant, conversation: Conversation, *, opted_out: bool) -> None:
    """It goes as a notification, so it answers nothing else that the customer wrote."""
    if tenant.confirm_consent and window.is_open(conversation, clock.now()):
        own = tenant.opt_out_confirmation if opted_out else tenant.opt_in_confirmation
        content = text_content(own or _standard_confirmation(tenant, opted_out))
        outbox.create(changes, conversation, content, Actor(tenant.id), Kind.NOTIFICATION)


def _standard_confirmation(tenant: Tenant, opted_out: bool) -> str:
    language = locales.of_country(tenant.country).language if tenant.country else "es"
    wording = _WORDINGS.get(language, _WORDINGS["en"])
    words = consent_words.keywords(tenant.start_words if opted_out else tenant.stop_words)
    usual = [word for word in words if consent_words.bare_words(word) in wording.usual_words]
    undo = wording.undo_with_word % (usual or words)[0] if words else wording.undo_without_word
    return f"{wording.opted_out if opted_out else wording.opted_in} {undo}"

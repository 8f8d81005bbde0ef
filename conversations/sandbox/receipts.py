"""The statuses that follow an accepted send."""

import time
from dataclasses import dataclass

from conversations.sandbox.errors import GraphError
from conversations.sandbox.state import Chat, Json, Number, State
from conversations.sandbox.webhooks import Webhooks


@dataclass(slots=True)
class Accepted:
    number: Number
    chat: Chat
    wamid: str
    by_phone: bool
    message_type: str
    category: str
    callback_data: str | None


def schedule(state: State, webhooks: Webhooks, sent: Accepted, failure: GraphError | None) -> None:
    if not webhooks.wanted_by(sent.number):
        return
    config = state.config
    if failure:
        names = ["failed"]
    elif sent.message_type == "reaction":
        names = [name for name in config.receipts if name == "sent"]
    else:
        names = config.receipts
    statuses = [_status(sent, name, failure) for name in names]
    if config.repeat_receipts:
        statuses += [status for status in statuses if state.random.random() < config.repeat_receipts]
    if config.shuffle_receipts:
        state.random.shuffle(statuses)
    contact = None if failure else sent.chat.contact(with_phone=_shows_phone(sent))
    if statuses:
        first_wait = config.latency + config.receipt_delay
        webhooks.later(first_wait, _post_next, webhooks, sent, statuses, contact, config.receipt_delay)


def _post_next(
    webhooks: Webhooks, sent: Accepted, statuses: list[Json], contact: Json | None, delay: float
) -> None:
    webhooks.post_receipt(sent.number, sent.chat.user_id, statuses.pop(0), contact)
    if statuses:
        webhooks.later(delay, _post_next, webhooks, sent, statuses, contact, delay)


def _shows_phone(sent: Accepted) -> bool:
    return sent.by_phone or not sent.chat.hide_phone


def _status(sent: Accepted, name: str, failure: GraphError | None) -> Json:
    status: Json = {"id": sent.wamid, "status": name, "timestamp": str(int(time.time()))}
    if sent.chat.wa_id and _shows_phone(sent):
        status["recipient_id"] = sent.chat.wa_id
    if not (failure and sent.by_phone):
        status["recipient_user_id"] = sent.chat.user_id
    if sent.callback_data is not None:
        status["biz_opaque_callback_data"] = sent.callback_data
    if failure:
        status["errors"] = [failure.as_receipt()]
    elif name in ("sent", "delivered"):
        free = sent.category == "service"
        status["pricing"] = {
            "billable": not free,
            "pricing_model": "PMP",
            "type": "free_customer_service" if free else "regular",
            "category": sent.category,
        }
    return status

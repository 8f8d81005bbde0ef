"""Why a send failed and what to do next, for Meta's answers, its receipts and our own checks."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from django.utils.translation import gettext_lazy as _


class Action(Enum):
    RETRY = auto()  # Try this message again later.
    PACE = auto()  # Make the whole number wait, then try this message again.
    PAUSE = auto()  # Stop the number until the problem is fixed, and keep its queue.
    FALL_BACK = auto()  # Send the fallback template, if there is one.
    FAIL = auto()
    UNKNOWN = auto()  # It may have been delivered, so it is never resent automatically.


@dataclass(frozen=True)
class Cause:
    code: str
    action: Action
    message: Any
    meta_codes: tuple[int, ...] = ()
    wait: float = 1  # Seconds before the first retry
    growth: float = 2  # Each further wait is this many times longer.
    retries: int | None = None  # None retries until the notification expires.


_CAUSES = [
    Cause("token_invalid", Action.PAUSE, _("Meta no longer accepts this number's token. An admin must replace it."), (0, 190)),
    Cause("permission_missing", Action.PAUSE, _("This number's token lacks a permission at Meta. An admin must replace it."), (3, 10, 131005, *range(200, 300))),
    Cause("account_restricted", Action.PAUSE, _("Meta has restricted or locked this account. An admin must see to it in WhatsApp Manager."), (368, 131031)),
    Cause("payment_problem", Action.PAUSE, _("Meta reports a payment problem. An admin must check the payment method in WhatsApp Manager."), (131042,)),
    Cause("number_not_registered", Action.PAUSE, _("This number is not registered with Meta. An admin must register it again."), (33, 131045, 133010)),
    Cause("spam_limit", Action.PAUSE, _("Meta has limited this number after spam reports."), (131048,)),
    Cause("secret_unreadable", Action.PAUSE, _("The stored token cannot be read with the current ENCRYPTION_KEYS.")),
    Cause("call_quota", Action.PACE, _("Meta's quota of calls is used up for now. The message will be tried again."), (4, 80007), wait=60),
    Cause("too_fast", Action.PACE, _("This number is sending faster than Meta allows. The message will be tried again."), (130429,)),
    Cause("maintenance", Action.PACE, _("Meta is doing maintenance on this number. The message will be tried again."), (131057,), wait=60),
    Cause("too_fast_to_customer", Action.RETRY, _("Too many messages to this customer in a short time. The message will be tried again."), (131056,), growth=4),
    Cause("meta_unavailable", Action.RETRY, _("Meta's service is unavailable. The message will be tried again."), (2, 131016, 133004)),
    Cause("meta_failed", Action.RETRY, _("Meta could not send the message and gave no reason."), (1, 131000), retries=3),
    Cause("no_connection", Action.RETRY, _("Meta could not be reached. The message will be tried again.")),
    Cause("window_closed", Action.FALL_BACK, _("More than 24 hours have passed since the customer last wrote. Only a template can be sent."), (131047,)),
    Cause("invalid_message", Action.FAIL, _("Meta refused something in the message."), (100, 131008, 131009, 131051, 135000)),
    Cause("undeliverable", Action.FAIL, _("The customer is not on WhatsApp, has an old version of it, or has not accepted its terms."), (131026,)),
    Cause("marketing_limit", Action.FAIL, _("Meta limits how much marketing this customer gets. Wait at least a day."), (131049, 131066, 130472)),
    Cause("opted_out", Action.FAIL, _("The customer has opted out of marketing messages."), (131050,)),
    Cause("recipient_not_allowed", Action.FAIL, _("This number may not write to that customer: their country is barred, they are blocked, or it is the number itself."), (130497, 130403, 131021)),
    Cause("not_on_test_list", Action.FAIL, _("This is a test number, and the customer is not on its list of recipients at Meta."), (131030,)),
    Cause("media_refused", Action.FAIL, _("Meta could not fetch the file, or refused its format or size."), (131052, 131053)),
    Cause("phone_needed", Action.FAIL, _("This kind of message needs the customer's phone, which Meta withholds."), (131062,)),
    Cause("marketing_disabled", Action.FAIL, _("Marketing messages are turned off for this account at Meta."), (131063,)),
    Cause("templates_limited", Action.FAIL, _("Meta has limited this account's templates because some were in the wrong category."), (131064,)),
    Cause("template_mismatch", Action.FAIL, _("The values do not fit the template as Meta has it."), (132000, 132005, 132012, 132018)),
    Cause("template_not_approved", Action.FAIL, _("The template is not approved at Meta: it is missing, paused or disabled."), (132001, 132015, 132016)),
    Cause("template_policy", Action.FAIL, _("Meta says that the template's content breaks its policy."), (132007,)),
    Cause("refused", Action.FAIL, _("Meta refused the message.")),
    Cause("expired", Action.FAIL, _("The message could not be sent in time, and has expired.")),
    Cause("no_answer", Action.UNKNOWN, _("Meta did not confirm this message, so it may or may not have arrived. Resend it only if the customer did not get it.")),
]  # fmt: skip
CAUSES = {cause.code: cause for cause in _CAUSES}
_BY_META_CODE = {meta_code: cause for cause in _CAUSES for meta_code in cause.meta_codes}

# "Unknown error" from Meta's gateway. With a 5xx status, the message may still have been delivered.
_GATEWAY_UNKNOWN = 1
# Code and subcode when the token cannot see the number at all. The message is not at fault.
_NO_SUCH_OBJECT = (100, 33)
# Refusals that every message with the same template would get, whatever its customer and values.
_STOP_THE_TEMPLATE = ("template_not_approved", "templates_limited", "marketing_disabled")
_WRONG_NUMBER_OF_VALUES = 132000


@dataclass(frozen=True)
class Failure:
    cause: Cause
    meta_code: int | None = None
    detail: str = ""

    @classmethod
    def of(cls, code: str) -> "Failure":
        return cls(CAUSES[code])

    @property
    def stops_the_template(self) -> bool:
        return self.cause.code in _STOP_THE_TEMPLATE or self.meta_code == _WRONG_NUMBER_OF_VALUES

    def __str__(self) -> str:
        code = f" (Meta's error {self.meta_code})" if self.meta_code is not None else ""
        return f"{self.cause.message} {self.detail}".strip() + code


def classify(error: Any, *, secrets: tuple[str, ...], http_status: int | None = None) -> Failure:
    """Read Meta's error object, from an answer or (with no HTTP status) from a receipt."""
    error = error if isinstance(error, dict) else {}
    digits = str(error.get("code"))
    meta_code = int(digits) if digits.isdecimal() and len(digits) < 18 else None
    cause = _BY_META_CODE.get(meta_code) if meta_code is not None else None
    is_refusal = http_status is None or (400 <= http_status < 500 and http_status != 408)
    if not is_refusal and (cause is None or meta_code == _GATEWAY_UNKNOWN):
        cause = CAUSES["no_answer"]
    elif (meta_code, error.get("error_subcode")) == _NO_SUCH_OBJECT:
        cause = CAUSES["permission_missing"]
    elif cause is None:
        cause = CAUSES[{401: "token_invalid", 429: "too_fast"}.get(http_status or 0, "refused")]

    data = error.get("error_data")
    detail = str(
        (isinstance(data, dict) and data.get("details")) or error.get("message") or error.get("title") or ""
    )
    for secret in filter(None, secrets):
        detail = detail.replace(secret, "[hidden]")
    return Failure(cause, meta_code, detail[:500])

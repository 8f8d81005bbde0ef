"""Meta's errors, as an HTTP answer and as a `failed` receipt."""

import secrets
from typing import Any

# code: (HTTP status, title)
KNOWN = {
    1: (400, "An unknown error occurred"),
    2: (503, "Service temporarily unavailable"),
    4: (400, "Application request limit reached"),
    10: (403, "Application does not have permission for this action"),
    100: (400, "Invalid parameter"),
    190: (401, "Invalid OAuth access token"),
    200: (403, "Permissions error"),
    368: (403, "Temporarily blocked for policies violations"),
    80007: (400, "Rate limit issues"),
    130429: (400, "Rate limit hit"),
    130497: (403, "Business account is restricted from messaging users in this country"),
    131000: (500, "Something went wrong"),
    131005: (403, "Access denied"),
    131008: (400, "Required parameter is missing"),
    131009: (400, "Parameter value is not valid"),
    131016: (500, "Service unavailable"),
    131021: (400, "Recipient cannot be sender"),
    131026: (400, "Message undeliverable"),
    131031: (403, "Business account has been locked"),
    131042: (400, "Business eligibility payment issue"),
    131045: (500, "Incorrect certificate"),
    131047: (400, "Re-engagement message"),
    131048: (400, "Spam rate limit hit"),
    131049: (400, "This message was not delivered to maintain healthy ecosystem engagement"),
    131050: (400, "User has stopped marketing messages"),
    131051: (400, "Unsupported message type"),
    131053: (400, "Media upload error"),
    131056: (400, "(Business Account, Consumer Account) pair rate limit hit"),
    131057: (500, "Account in maintenance mode"),
    131059: (400, "Invalid cursor"),
    131062: (400, "Business-scoped user ID recipients are not supported for this message"),
    132000: (400, "Number of parameters does not match the expected number of params"),
    132001: (404, "Template name does not exist in the translation"),
    132005: (400, "Translated text too long"),
    132012: (400, "Parameter format does not match format in the created template"),
    132015: (400, "Template is paused"),
    132016: (400, "Template is disabled"),
    132018: (400, "There's an issue with the parameters in your template"),
    133004: (503, "Server temporarily unavailable"),
    133010: (400, "Account not registered"),
    135000: (400, "Generic user error"),
}


class GraphError(Exception):
    def __init__(
        self, code: int, details: str = "", *, http_status: int | None = None, subcode: int | None = None
    ) -> None:
        super().__init__(details)
        usual_status, self.title = KNOWN.get(code, (400, "Request failed"))
        self.code = code
        self.details = details or self.title
        self.http_status = http_status or usual_status
        self.subcode = subcode

    def as_answer(self) -> dict[str, Any]:
        error = {
            "message": f"(#{self.code}) {self.title}",
            "type": "OAuthException",
            "code": self.code,
            "error_data": {"messaging_product": "whatsapp", "details": self.details},
            "fbtrace_id": "A" + secrets.token_hex(11),
        }
        if self.code == 190:
            # Token errors come from Graph itself, which sends no `error_data`.
            del error["error_data"]
            error["message"] = self.details
        if self.subcode:
            error["error_subcode"] = self.subcode
        return {"error": error}

    def as_receipt(self) -> dict[str, Any]:
        return {
            "code": self.code,
            "title": self.title,
            "message": self.title,
            "error_data": {"details": self.details},
            "href": "https://developers.facebook.com/docs/whatsapp/cloud-api/support/error-codes/",
        }


def no_such_object(object_id: str) -> GraphError:
    details = f"Object with ID '{object_id}' does not exist or cannot be loaded due to missing permissions."
    return GraphError(100, details, subcode=33)


class ControlError(Exception):
    """An invalid control request. Both the server and its client raise it."""

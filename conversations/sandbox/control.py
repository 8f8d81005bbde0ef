"""A client of the control API. Arguments are named as its JSON fields; None leaves a field out."""

import json
import time
from typing import Any, Literal, NotRequired, TypedDict, Unpack
from urllib.parse import urlencode

import urllib3

from conversations.sandbox.control_input import ConfigFields, FaultFields, NumberFields, WriteFields
from conversations.sandbox.errors import ControlError

Json = dict[str, Any]


class LogLine(TypedDict):
    n: int
    at: float
    phone_number_id: str
    to: str | None
    body: Any
    outcome: Literal["delivered", "refused", "failed", "lost"]
    code: NotRequired[int]
    wamid: NotRequired[str]


class SandboxControl:
    def __init__(self, url: str) -> None:
        self.url = url.rstrip("/")
        self._http = urllib3.PoolManager(maxsize=8, retries=False, timeout=30)

    def add_number(self, phone_number_id: str, **fields: Unpack[NumberFields]) -> Json:
        """Create a number, or change the given fields. `webhook_url=None` stops its webhooks."""
        return self._post("numbers", phone_number_id=phone_number_id, **fields)

    def set_templates(self, waba_id: str, templates: list[Json]) -> list[Json]:
        return self._post("templates", waba_id=waba_id, templates=templates)["templates"]

    def set_template_status(
        self, waba_id: str, name: str, status: str, *, language: str | None = None, reason: str | None = None
    ) -> None:
        self._post(
            "template-status", waba_id=waba_id, name=name, status=status, language=language, reason=reason
        )

    def write(self, phone_number_id: str, **fields: Unpack[WriteFields]) -> dict[str, str]:
        """Sends a message as a customer. Returns `wamid` and `user_id` without waiting for the webhook."""
        return self._post("write", phone_number_id=phone_number_id, **fields)

    def post_webhook(self, phone_number_id: str, field: str, value: Any) -> None:
        self._post("webhook", phone_number_id=phone_number_id, field=field, value=value)

    def add_media(self, data: bytes, mime_type: str) -> dict[str, str]:
        return self._call("POST", "media", data, mime_type)

    def chat(self, phone_number_id: str, *, phone: str = "", user_id: str = "") -> Json:
        """What the customer's phone shows."""
        query = urlencode({"phone_number_id": phone_number_id, "phone": phone, "user_id": user_id})
        return self._call("GET", f"chat?{query}")

    def age_window(
        self, phone_number_id: str, *, phone: str | None = None, user_id: str | None = None, hours: float = 25
    ) -> None:
        self._post("age-window", phone_number_id=phone_number_id, phone=phone, user_id=user_id, hours=hours)

    def add_fault(self, kind: str, **fields: Unpack[FaultFields]) -> None:
        """The fault happens once, or `count` times. With `count=None` it lasts until it is cleared."""
        self._post("faults", kind=kind, **fields)

    def clear_faults(self) -> None:
        self._call("DELETE", "faults")

    def configure(self, **fields: Unpack[ConfigFields]) -> Json:
        return self._post("config", **fields)

    def log(self, since: int = 0) -> list[LogLine]:
        """Returns the sends after the first `since` of them."""
        return self._call("GET", f"log?since={since}")["log"]

    def log_count(self) -> dict[str, int]:
        """`total`, and a count for each outcome."""
        return self._call("GET", "log/count")

    def pending_webhooks(self) -> int:
        return self._call("GET", "pending-webhooks")["pending"]

    def wait_for_webhooks(self, timeout: float = 10) -> None:
        deadline = time.monotonic() + timeout
        while (status := self._call("GET", "pending-webhooks"))["pending"]:
            if time.monotonic() > deadline:
                raise TimeoutError(f"{status['pending']} webhooks are unanswered: {status['last_error']}")
            time.sleep(0.01)

    def reset(self) -> None:
        self._post("reset")

    def _post(self, path: str, **fields: Any) -> Any:
        return self._call("POST", path, json.dumps(fields).encode())

    def _call(
        self, method: str, path: str, body: bytes | None = None, mime_type: str = "application/json"
    ) -> Any:
        url = f"{self.url}/sandbox/{path}"
        response = self._http.request(method, url, body=body, headers={"Content-Type": mime_type})
        if response.status != 200:
            raise ControlError(f"{method} {url} answered {response.status}: {response.data.decode()}")
        return response.json()

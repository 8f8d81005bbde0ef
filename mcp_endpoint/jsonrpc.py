"""JSON-RPC's answers, each with its HTTP status."""

import logging
import secrets
from typing import Any, NamedTuple

logger = logging.getLogger(__name__)

RequestId = str | int | None


class Answer(NamedTuple):
    body: Any
    status: int = 200
    headers: dict[str, str] | None = None


ACCEPTED = Answer(None, 202)


def id_of(message: Any) -> RequestId:
    given = message.get("id") if isinstance(message, dict) else None
    return given if type(given) in (str, int) else None


def success(request_id: RequestId, result: Any) -> Answer:
    return Answer({"jsonrpc": "2.0", "id": request_id, "result": result})


def error(
    request_id: RequestId,
    code: int,
    message: str,
    *,
    status: int = 200,
    data: Any = None,
    headers: dict[str, str] | None = None,
) -> Answer:
    fault = {"code": code, "message": message, **({} if data is None else {"data": data})}
    return Answer({"jsonrpc": "2.0", "id": request_id, "error": fault}, status, headers)


def internal_fault(request_id: RequestId) -> Answer:
    """Logs the exception that is being handled. The client gets only a reference to it."""
    reference = secrets.token_hex(6)
    logger.exception("Internal fault %s", reference)
    # An HTTP 500 ends some clients' whole connection.
    status = 500 if request_id is None else 200
    return error(request_id, 500, f"Internal error. Reference: {reference}", status=status)

"""One call that sends one message, and what can be concluded from its answer."""

from dataclasses import dataclass
from typing import Any

import aiohttp
import orjson
from django.conf import settings

from conversations.whatsapp.client import read_answer
from conversations.whatsapp.errors import Failure, classify

CONNECT_TIMEOUT = 5


@dataclass(frozen=True, slots=True)
class Answer:
    """Meta's id for the message, or why there is none."""

    wamid: str | None = None
    failure: Failure | None = None


def open_session() -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        # The dispatcher limits the calls. An idle connection is dropped before the server would drop it,
        # because a request on a connection that is being closed has an unknown outcome.
        connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=4),
        timeout=aiohttp.ClientTimeout(
            total=settings.WHATSAPP_TIMEOUT + CONNECT_TIMEOUT,
            connect=CONNECT_TIMEOUT,
            sock_read=settings.WHATSAPP_TIMEOUT,
            ceil_threshold=float("inf"),
        ),
        cookie_jar=aiohttp.DummyCookieJar(),
    )


def request_body(
    content: dict[str, Any], *, phone: str | None, user_id: str | None, attempt_id: str
) -> bytes:
    address = {"to": phone} if phone else {"recipient": user_id}
    envelope = {"messaging_product": "whatsapp", "recipient_type": "individual"}
    return orjson.dumps({**envelope, **address, **content, "biz_opaque_callback_data": attempt_id})


async def send(session: aiohttp.ClientSession, phone_number_id: str, token: str, body: bytes) -> Answer:
    try:
        async with session.post(
            f"{settings.WHATSAPP_GRAPH_URL}/{phone_number_id}/messages",
            data=body,
            headers={"Authorization": f"Bearer {token}", "Content-Type": "application/json"},
            allow_redirects=False,
        ) as response:
            answer = read_answer(await response.read())
    except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError):
        return Answer(failure=Failure.of("no_connection"))
    except (aiohttp.ClientError, OSError):
        return Answer(failure=Failure.of("no_answer"))
    match response.status, answer:
        case 200, {"messages": [{"id": str(wamid)}, *_]}:
            return Answer(wamid=wamid)
    return Answer(failure=classify(answer.get("error"), secrets=(token,), http_status=response.status))

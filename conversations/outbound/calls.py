"""The call to Meta that sends one claimed message."""

import logging
import time

import aiohttp

from conversations.outbound.claims import Call
from conversations.whatsapp.errors import Failure
from conversations.whatsapp.sending import Answer, send

logger = logging.getLogger(__name__)

NOT_MADE = Answer(failure=Failure.of("no_connection"))


async def make_call(session: aiohttp.ClientSession, call: Call) -> Answer:
    if time.monotonic() >= call.stale_at:
        return NOT_MADE
    try:
        return await send(session, call.phone_number_id, call.token, call.body)
    except Exception as error:
        logger.error("Attempt %s ended in %s", call.attempt_id, type(error).__name__)
        return Answer(failure=Failure.of("no_answer"))

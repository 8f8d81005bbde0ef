"""Runs the sandbox: in the foreground, or on a thread."""

import asyncio
import signal
import socket
import tempfile
import threading
from collections.abc import AsyncIterator
from concurrent.futures import Future
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Self

from aiohttp import web

from conversations.sandbox import app
from conversations.sandbox.control_api import put_number
from conversations.sandbox.state import Number, State
from conversations.sandbox.state_file import load, save
from conversations.sandbox.webhooks import Webhooks

HOST = "127.0.0.1"
VERSION = "v26.0"
SAVE_SECONDS = 2
STARTER_NUMBER = {
    "phone_number_id": "200000000000001",
    "waba_id": "100000000000001",
    "access_token": "sandbox-access-token",
    "app_secret": "sandbox-app-secret",
}


def run(port: int, *, state_file: Path | None = None) -> None:
    """Serve until SIGTERM or SIGINT. A sandbox with no number is given one."""

    async def main() -> None:
        stop = asyncio.Event()
        for signum in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(signum, stop.set)
        async with _serving(port, state_file) as (url, state):
            if not state.numbers:
                put_number(state, STARTER_NUMBER)
            print(_greeting(url, next(iter(state.numbers.values()))), flush=True)
            await stop.wait()

    asyncio.run(main())


class BackgroundSandbox:
    """The sandbox on a thread of this process. It starts with no number."""

    url: str
    graph_url: str

    def __init__(self, port: int = 0, state_file: Path | None = None) -> None:
        self._port = port
        self._state_file = state_file

    def __enter__(self) -> Self:
        started: Future[str] = Future()
        self._stop: Future[None] = Future()
        self._thread = threading.Thread(
            target=asyncio.run, args=[self._main(started)], name="sandbox", daemon=True
        )
        self._thread.start()
        self.url = started.result()
        self.graph_url = f"{self.url}/{VERSION}"
        return self

    def __exit__(self, *exc_info: object) -> None:
        self._stop.set_result(None)
        self._thread.join()

    async def _main(self, started: Future[str]) -> None:
        try:
            async with _serving(self._port, self._state_file) as (url, _):
                started.set_result(url)
                await asyncio.wrap_future(self._stop)
        except Exception as error:
            if started.done():
                raise
            started.set_exception(error)


@asynccontextmanager
async def _serving(port: int, state_file: Path | None) -> AsyncIterator[tuple[str, State]]:
    async with AsyncExitStack() as stack:
        # Bound first, so that a second sandbox on a taken port leaves the state file alone.
        listener = stack.enter_context(socket.create_server((HOST, port)))
        if state_file:
            state = State(state_file.with_name(state_file.name + ".media"))
            state.media_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            if state_file.exists():
                load(state, state_file)
            stack.callback(save, state, state_file)
            stack.callback(asyncio.create_task(_keep_saving(state, state_file)).cancel)
        else:
            state = State(Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="sandbox-media-"))))
        webhooks = Webhooks(state)
        stack.push_async_callback(webhooks.close)
        runner = web.AppRunner(
            app.build(state, webhooks), access_log=None, handler_cancellation=True, shutdown_timeout=0.2
        )
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        await web.SockSite(runner, listener, backlog=2048).start()
        yield f"http://{HOST}:{listener.getsockname()[1]}", state


async def _keep_saving(state: State, state_file: Path) -> None:
    while True:
        await asyncio.sleep(SAVE_SECONDS)
        if state.unsaved:
            save(state, state_file)


def _greeting(url: str, number: Number) -> str:
    return f"""Sandbox: {url}/

Connect its number, and start the server with the same WHATSAPP_GRAPH_URL:

  export WHATSAPP_GRAPH_URL={url}/{VERSION}
  WHATSAPP_ACCESS_TOKEN={number.access_token} WHATSAPP_APP_SECRET={number.app_secret} \\
  WHATSAPP_VERIFY_TOKEN=sandbox-verify-token \\
  summit-notify connect --tenant sandbox --phone-number-id {number.phone_number_id} --waba-id {number.waba_id}

Then enter the callback URL that it prints on the sandbox's page."""

import asyncio
from contextlib import ExitStack

from summit_notify.request_threads import MAX_ACTIVE_VIEWS, RequestThreads


def assert_waiting_holds_up_no_request(call, silent_server):
    """`call` connects to a server that never answers. More requests than can be active must all get there."""

    async def wait_together():
        threads, requests = RequestThreads(), []
        with ExitStack() as connections:
            for _ in range(MAX_ACTIVE_VIEWS + 1):
                requests.append(asyncio.create_task(threads.run_view(call)))
                connection, _ = await asyncio.to_thread(silent_server.accept)
                connections.enter_context(connection)
            assert not any(request.done() for request in requests)
            silent_server.close()
        await asyncio.gather(*requests, return_exceptions=True)

    asyncio.run(wait_together())

"""A load generator that costs little, as it shares the cores with its target. It checks every answer."""

import asyncio
import re
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

_LENGTH = re.compile(rb"content-length: *(\d+)", re.IGNORECASE)


@dataclass(frozen=True)
class Request:
    raw: bytes
    expect: bytes = b""  # What a real success holds


@dataclass
class Result:
    seconds: float
    latencies: list[float]

    @property
    def rate(self) -> float:
        return len(self.latencies) / self.seconds

    def milliseconds(self, share: float) -> float:
        return 1000 * sorted(self.latencies)[int(share * len(self.latencies))]


def post(path: str, body: bytes, headers: dict[str, str], expect: bytes = b"") -> Request:
    headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream", **headers}
    return Request(_head("POST", path, {**headers, "Content-Length": str(len(body))}) + body, expect)


def get(path: str, headers: dict[str, str], expect: bytes = b"") -> Request:
    return Request(_head("GET", path, headers), expect)


def _head(method: str, path: str, headers: dict[str, str]) -> bytes:
    lines = [f"{method} {path} HTTP/1.1", "Host: 127.0.0.1:80", *(f"{k}: {v}" for k, v in headers.items())]
    return "\r\n".join([*lines, "", ""]).encode()


def drive(
    port: int, requests: Iterable[Request], *, seconds: float = 600, connections: int = 8, pause: float = 0
) -> Result:
    """Until the requests or the seconds run out. Each connection waits `pause` between its requests."""
    latencies: list[float] = []
    began = time.perf_counter()

    async def connection(index: int, source: Iterator[Request]) -> None:
        await asyncio.sleep(pause * index / connections)
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        while time.perf_counter() < began + seconds and (request := next(source, None)):
            sent = time.perf_counter()
            writer.write(request.raw)
            head = await reader.readuntil(b"\r\n\r\n")
            body = await _read_body(reader, head)
            if not head.startswith(b"HTTP/1.1 20") or request.expect not in body:
                raise RuntimeError(f"Not a success: {head + body[:500]!r}")
            latencies.append(time.perf_counter() - sent)
            if pause:
                await asyncio.sleep(pause)
        writer.close()

    async def together() -> None:
        source = iter(requests)
        await asyncio.gather(*(connection(index, source) for index in range(connections)))

    asyncio.run(together())
    return Result(time.perf_counter() - began, latencies)


async def _read_body(reader: asyncio.StreamReader, head: bytes) -> bytes:
    if length := _LENGTH.search(head):
        return await reader.readexactly(int(length[1]))
    return await reader.readuntil(b"0\r\n\r\n") if b"chunked" in head else b""

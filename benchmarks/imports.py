"""Campaign files through the API, up to the limit and one row past it: time, and the memory they add."""

import io
import time
from collections.abc import Iterator

import openpyxl

from benchmarks.memory import megabytes
from benchmarks.rig import Rig


def rows(count: int) -> Iterator[list[str]]:
    yield ["teléfono", "nombre", "fecha", "monto"]
    for n in range(count):
        yield [f"098{n + 1:07}", f"José Muñoz {n}", "05/01/2027", f"{n % 900},50"]


def csv(count: int) -> bytes:
    return "".join(";".join(row) + "\r\n" for row in rows(count)).encode("cp1252")


def xlsx(count: int) -> bytes:
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet()
    for row in rows(count):
        sheet.append(row)
    workbook.save(file := io.BytesIO())
    return file.getvalue()


def run(rig: Rig) -> None:
    with rig.product(10) as product:
        stack = product.stack
        for save, count, status in (
            (csv, 100_000, 201),
            (xlsx, 100_000, 201),
            (csv, 500_000, 201),
            (csv, 500_001, 413),
        ):
            stack.processes.kill(stack.web)  # A new process has a new peak.
            stack.start_web()
            fields = {"file": ("list", save(count)), "template": "seguimiento", "language": "es"}
            url, headers = f"{stack.url}/api/v1/campaigns", {"X-API-Key": product.key}
            before, began = megabytes(stack.web.pid, "VmHWM"), time.perf_counter()
            answer = stack.http.request("POST", url, headers=headers, fields=fields, timeout=600)
            seconds, added = time.perf_counter() - began, megabytes(stack.web.pid, "VmHWM") - before
            if answer.status != status or answer.json().get("recipient_count", count) != count:
                raise RuntimeError(f"Not as expected: {answer.data[:300]!r}")
            print(
                f"  {save.__name__}, {count:,} rows: {status} in {seconds:.1f} s, adding {added:.0f} MB",
                flush=True,
            )

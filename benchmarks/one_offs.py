"""The milliseconds of features that move a file or change things for good, so that each runs once."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from benchmarks import imports
from benchmarks.load import drive
from benchmarks.rig import Product
from benchmarks.staff import Staff


class OneOffs:
    def __init__(self, product: Product, tenant: str) -> None:
        self._product, self._stack, self._tenant = product, product.stack, tenant
        self.figures: dict[str, float] = {}

    def files(self, conversation_id: str) -> None:
        chat = f"whatsapp-conversations/{conversation_id}"
        for megabytes in (1, 50):
            content = b"%PDF-1.7".ljust(megabytes * 1024**2)
            with self._timing(f"API: upload {megabytes} MB"):
                uploaded = self._api("POST", f"{chat}/media-upload", fields={"file": ("a.pdf", content)})
            reply = {"message_type": "document", "media_id": uploaded.json()["media_id"]}
            message_id = self._api("POST", f"{chat}/reply", json=reply).json()["notification_id"]
            with self._timing(f"API: download {megabytes} MB"):
                downloaded = self._api("GET", f"{chat}/messages/{message_id}/media")
            if downloaded.data != content:
                raise RuntimeError("The file came back changed.")

    def campaign(self, rows: int) -> None:
        staff = Staff(self._product, self._tenant)
        fields = {"file": ("list", imports.csv(rows)), "template": "seguimiento", "language": "es"}
        with self._timing("API: campaign, import"):
            path = "campaigns/" + self._api("POST", "campaigns", fields=fields).json()["id"]
        page = staff.page(f"/{path}/", "</html>")
        drive(self._stack.port, [page], connections=1)  # Compiles its templates
        with self._timing("Panel: campaign"):
            drive(self._stack.port, [page], connections=1)
        for action in ("start", "pause", "cancel"):
            with self._timing(f"API: campaign, {action}"):
                self._api("POST", f"{path}/{action}", json={})
        with self._timing("API: campaign, results"):
            results = self._api("GET", f"{path}/results")
        if results.data.count(b"\n") <= rows:
            raise RuntimeError("The results lack rows.")

    def commands(self, phone: str, number: str) -> None:
        customer = ("--tenant", self._tenant, "--phone", phone)
        with self._timing("Command: export-customer"):
            self._stack.run("export-customer", *customer, f"{self._tenant}.zip")
        with self._timing("Command: erase-customer"):
            self._stack.run("erase-customer", *customer, "--yes")
        with self._timing("Command: doctor"):
            report = self._stack.run("doctor", check=False)  # It fails where no worker runs.
        if f"(tenant {self._tenant})" not in report.stdout:
            raise RuntimeError(report.stdout[-500:] + report.stderr)
        with self._timing("Command: connect"):
            self._stack.connect(self._tenant, number)

    @contextmanager
    def _timing(self, name: str) -> Iterator[None]:
        began = time.perf_counter()
        yield
        self.figures[name] = 1000 * (time.perf_counter() - began)

    def _api(self, method: str, path: str, **body: Any) -> Any:
        url, headers = f"{self._stack.url}/api/v1/{path}", {"X-API-Key": self._product.key}
        answer = self._stack.http.request(method, url, headers=headers, timeout=300, **body)
        if answer.status >= 300:
            raise RuntimeError(f"Not a success: {answer.data[:300]!r}")
        return answer

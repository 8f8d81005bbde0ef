"""A signed-in browser's requests."""

import secrets
from urllib.parse import urlencode

import httpx

from benchmarks.load import Request, get, post
from benchmarks.rig import Product

PASSWORD = "only for benchmarks"


class Staff:
    def __init__(self, product: Product, tenant: str = "shop") -> None:
        self._product, email = product, f"admin-{secrets.token_hex(4)}@example.com"
        self._tenant = tenant
        options = ("--tenant", tenant, "--email", email, "--role", "admin")
        product.stack.run("create-user", *options, NEW_USER_PASSWORD=PASSWORD)
        with httpx.Client(base_url=product.stack.url) as browser:
            page = browser.get("/", follow_redirects=True)
            form = {"login": email, "password": PASSWORD, "csrfmiddlewaretoken": browser.cookies["csrftoken"]}
            browser.post(str(page.url), data=form)
            self._token = browser.cookies["csrftoken"]
            self._cookie = f"sessionid={browser.cookies['sessionid']}; csrftoken={self._token}"

    def page(self, path: str, expect: str = "", **query: str) -> Request:
        return get(f"{self._within(path)}?{urlencode(query)}", {"Cookie": self._cookie}, expect.encode())

    def form(self, path: str, **fields: str) -> Request:
        headers = {"Cookie": self._cookie, "X-CSRFToken": self._token, "HX-Request": "true"}
        return post(
            self._within(path),
            urlencode(fields).encode(),
            headers | {"Content-Type": "application/x-www-form-urlencoded"},
        )

    def idle_polls(self, count: int) -> list[Request]:
        """Each has cookies of its own, as separate browsers do."""
        ((after,),) = self._product.db.execute("SELECT max(sequence) FROM conversations_event").fetchall()
        path = f"/live/{self._tenant}/?after={after}"
        return [get(path, {"Cookie": f"{self._cookie}; browser={n}"}) for n in range(count)]

    def _within(self, path: str) -> str:
        return path if path.startswith("/admin/") else f"/company/{self._tenant}{path}"

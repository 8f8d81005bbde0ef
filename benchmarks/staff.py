"""A signed-in browser's requests."""

from urllib.parse import urlencode

import httpx

from benchmarks.load import Request, get
from benchmarks.rig import Product

EMAIL, PASSWORD = "admin@example.com", "only for benchmarks"


class Staff:
    def __init__(self, product: Product) -> None:
        self._product = product
        options = ("--tenant", "shop", "--email", EMAIL, "--role", "admin")
        product.stack.run("create-user", *options, NEW_USER_PASSWORD=PASSWORD)
        with httpx.Client(base_url=product.stack.url) as browser:
            page = browser.get("/", follow_redirects=True)
            form = {"login": EMAIL, "password": PASSWORD, "csrfmiddlewaretoken": browser.cookies["csrftoken"]}
            browser.post(str(page.url), data=form)
            self._cookie = f"sessionid={browser.cookies['sessionid']}"

    def page(self, path: str, expect: str = "", **query: str) -> Request:
        return get(f"{path}?{urlencode(query)}", {"Cookie": self._cookie}, expect.encode())

    def idle_polls(self, count: int) -> list[Request]:
        """Each has cookies of its own, as separate browsers do."""
        query = (
            "SELECT m.tenant_id || ':' || m.user_id, (SELECT max(sequence) FROM conversations_event) "
            "FROM conversations_membership m"
        )
        ((seat, after),) = self._product.db.execute(query).fetchall()
        path = "/inbox/live/?" + urlencode({"seat": seat, "after": after})
        return [get(path, {"Cookie": f"{self._cookie}; browser={n}"}) for n in range(count)]

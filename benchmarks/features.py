"""The time of each feature through each interface: small and large, on PostgreSQL and embedded."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import count, cycle
from pathlib import Path
from statistics import median
from typing import Any

import orjson

from benchmarks import seed
from benchmarks.load import Request, drive, get, post
from benchmarks.one_offs import OneOffs
from benchmarks.rig import RATE_LIMIT, Product, Rig
from benchmarks.staff import Staff
from tests.support.stack import Stack

SMALL, THREAD, SMALL_TENANTS, EACH = 200, 50_000, 500, 20
REPORTS = ("service", "delivery", "billing")

_new_numbers = count(200)


@dataclass
class Seat:
    """A tenant, the rows of its campaign, and which conversations are its oldest and its busiest."""

    product: Product
    oldest: int
    campaign_rows: int = SMALL
    tenant: str = "shop"
    busiest: int = 1


def requests(seat: Seat) -> dict[str, Request]:
    product, staff = seat.product, Staff(seat.product, seat.tenant)
    thread, phone = seed.row_id("conversation", seat.busiest), seed.phone(seat.busiest)
    labelled = seed.row_id("conversation", seat.oldest)
    key, one = {"X-API-Key": product.key}, f"whatsapp-conversations/{thread}"
    listing, inbox = partial(product.tool_call, "list_conversations"), partial(staff.page, "/inbox/list/")

    def api(path: str, body: Any = None, expect: bytes = b"") -> Request:
        path = f"/api/v1/{path}"
        return get(path, key, expect) if body is None else post(path, orjson.dumps(body), key, expect)

    def admin(model: str, **query: str) -> Request:
        return staff.page(f"/admin/conversations/{model}/", "</html>", **query)

    def notice(to: str) -> dict[str, Any]:
        return {"to": to, "template": "seguimiento", "language": "es", "parameters": ["Ana"]}

    batch = {"notifications": [notice(f"+593970{n:06}") for n in range(1000)]}
    return {
        "MCP: list": listing(),
        "MCP: list, closed windows": listing(window="closed"),
        "MCP: list, awaiting with an open window": listing(window="open", awaiting_reply=True),
        "MCP: list, a whole phone": listing(q=phone),
        "MCP: list, two digits": listing(q="47"),
        "MCP: list, a common name": listing(q="maria"),
        "MCP: list, two letters that no one has": listing(q="xq"),
        "MCP: 500 messages": product.tool_call("get_conversation_messages", id=thread, limit=500),
        "API: conversation": api(one),
        "API: notifications": api("notifications"),
        "API: notifications, a rare status": api("notifications?status=sent"),
        "API: notifications, a rare kind": api("notifications?kind=campaign"),
        "API: notifications of a conversation": api(f"notifications?conversation_id={thread}"),
        "API: events": api("events"),
        "API: events, a rare type": api("events?type=account.paused"),
        "API: templates": api("whatsapp-templates"),
        "API: numbers": api("whatsapp-accounts"),
        "Panel: inbox": staff.page("/", "</html>"),
        "Panel: list": inbox(view="all"),
        "Panel: list, a rare label": inbox(labelled, view="all", label=seed.row_id("label", seat.oldest)),
        "Panel: search, a phone": inbox(thread, q=phone),
        "Panel: search, a common word": inbox(q="factura"),
        "Panel: search, two common words": inbox(q="factura cafe"),
        "Panel: search, an absent word": inbox(q="wenceslao"),
        "Panel: thread": staff.page(f"/c/{thread}/pane/", thread),
        "Panel: campaigns": staff.page("/campaigns/", "</html>"),
        **{f"Panel: {name} report": staff.page("/reports/", "</html>", section=name) for name in REPORTS},
        "Admin: overview": staff.page("/admin/", "</html>"),
        "Admin: customers": admin("customer"),
        "Admin: customers, search": admin("customer", q="maria"),
        "Admin: keys": admin("apikey"),
        "Admin: templates": admin("template"),
        "Admin: audit trail": admin("auditentry"),
        "Admin: audit trail, search": admin("auditentry", q="wenceslao"),
        "Panel: note": staff.form(f"/c/{thread}/note/", note="Llamar mañana"),
        "API: take over": api(f"{one}/take-over", {}),
        "API: resolve": api(f"{one}/resolve", {}),
        "API: notify": api("notifications", notice(phone)),
        "API: 1,000 notifications": api("notifications/batch", batch, b'"pending"'),
    }


def milliseconds(seat: Seat, seconds: float) -> dict[str, float]:
    stack, figures = seat.product.stack, {}
    for name, request in requests(seat).items():
        drive(stack.port, [request], connections=1)
        figures[name] = drive(stack.port, cycle([request]), seconds=seconds, connections=1).milliseconds(0.5)
    for command in (("--help",), ("create-api-key", "--tenant", seat.tenant), ("prune",)):
        figures[f"Command: {command[0]}"] = median(timed(stack, *command) for _ in range(3))
    once = OneOffs(seat.product, seat.tenant)
    once.files(seed.row_id("conversation", seat.busiest))
    once.campaign(seat.campaign_rows)
    once.commands(seed.phone(seat.busiest), number=f"2{next(_new_numbers):014}")
    return figures | once.figures


def timed(stack: Stack, *command: str) -> float:
    began = time.perf_counter()
    stack.run(*command)
    return 1000 * (time.perf_counter() - began)


@contextmanager
def embedded_copy(rig: Rig, product: Product) -> Iterator[Product]:
    folder, env = Path(tempfile.mkdtemp(dir=rig.folder)), product.stack.env
    shared = {name: env[name] for name in ("SECRET_KEY", "ENCRYPTION_KEYS", "WHATSAPP_GRAPH_URL")}
    with Stack(folder, show_logs=False, API_RATE_LIMIT=RATE_LIMIT, **shared) as stack:
        stack.meta = product.stack.meta  # It holds the tokens of the copied numbers.
        file = str(folder / "backup.zip")
        backup, restore = timed(product.stack, "backup", file), timed(stack, "restore", file)
        began = time.perf_counter()
        stack.start()
        print(
            f"  backup {backup / 1000:.0f} s, restore into SQLite {restore / 1000:.0f} s, "
            f"then `serve` answers in {time.perf_counter() - began:.1f} s"
        )
        yield replace(product, stack=stack)


def grow(product: Product, size: int) -> tuple[Seat, Seat]:
    """Returns the large tenant's seat, and that of one of the small ones."""
    account = product.stack.connect("tiny", "200000000000102")["account_id"]
    seed.long_thread(product.db, 1, THREAD)
    seed.logs(product.db, size)
    seed.small_tenants(product.db, SMALL_TENANTS, EACH, size, account)
    large = Seat(product, oldest=size - SMALL_TENANTS * EACH - 1, campaign_rows=size)
    tiny_product = replace(product, key=product.stack.create_key("tiny"))
    tiny = Seat(tiny_product, oldest=size - 1, tenant="tiny", busiest=size - 1)
    for seat in (large, tiny):
        seed.label(product.db, seat.oldest)
    open_window = "UPDATE conversations_conversation SET last_customer_at = now() WHERE id = %s"
    product.db.execute(open_window, [seed.row_id("conversation", tiny.busiest)])
    product.db.execute("VACUUM ANALYZE")
    return large, tiny


def run(rig: Rig) -> None:
    size, measure = rig.options.conversations, partial(milliseconds, seconds=rig.options.seconds / 10)
    with rig.product(SMALL) as small:
        seed.label(small.db, SMALL - 1)
        columns = {"small": measure(Seat(small, oldest=SMALL - 1))}
    with rig.product(size) as product:
        large, tiny = grow(product, size)
        with embedded_copy(rig, product) as embedded:
            on_sqlite = measure(replace(large, product=embedded))
        columns |= {"large": measure(large), "beside it": measure(tiny), "embedded": on_sqlite}
    print(f"  {'ms':42}" + "".join(f"{name:>11}" for name in columns))
    for name in columns["small"]:
        print(f"  {name:42}" + "".join(f"{figures[name]:11,.1f}" for figures in columns.values()))

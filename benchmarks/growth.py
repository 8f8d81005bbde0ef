"""The latency of each read with ten times the data, against the same read before. One tenant holds it all."""

import base64
from functools import partial
from itertools import cycle

import orjson

from benchmarks import seed
from benchmarks.load import Request, drive
from benchmarks.rig import Product, Rig, compare
from benchmarks.staff import Staff


def reads(product: Product, staff: Staff, size: int) -> dict[str, Request]:
    listing = partial(product.tool_call, "list_conversations")
    recent, old = seed.row_id("conversation", 100), size * 9 // 10
    old_id, old_phone = seed.row_id("conversation", old), seed.phone(old)
    query = "SELECT recency, id FROM conversations_conversation WHERE id = %s"
    ((recency, uuid),) = product.db.execute(query, [old_id]).fetchall()
    place = orjson.dumps({"c": [f"{recency:x}", f"{uuid.int:x}"]})  # Paging this far would take minutes.
    inbox = partial(staff.page, "/inbox/list/")
    return {
        "list_conversations": listing(),
        "window=open": listing(window="open"),
        "window=closed": listing(window="closed"),
        "awaiting_reply": listing(awaiting_reply=True),
        "deep cursor": listing(cursor=base64.urlsafe_b64encode(place).decode().rstrip("=")),
        "whole phone": listing(q=old_phone),
        "national start of a phone": listing(q="0" + old_phone[4:9]),
        "end of a phone": listing(q=old_phone[-6:]),
        "common name": listing(q="munoz"),
        "full name": listing(q="Rosa Vera Mora"),
        "absent name": listing(q="Wenceslao"),
        "get_conversation": product.tool_call("get_conversation", id=old_id),
        "get_conversation_messages": product.tool_call("get_conversation_messages", id=old_id),
        "inbox": staff.page("/", "</html>"),
        "inbox, all": inbox(view="all"),
        "inbox, phone search": inbox(old_id, q=old_phone),
        "inbox, word search": inbox("factura", q="factura"),
        "thread": staff.page(f"/c/{recent}/pane/", recent),
        "admin, customers": staff.page("/admin/conversations/customer/", "+5939"),
        "admin, numbers": staff.page("/admin/conversations/whatsappaccount/", "</html>"),
        "reply_to_conversation": product.tool_call("reply_to_conversation", id=recent, text="Claro"),
    }


def measure(rig: Rig, sides: list[tuple[int, dict[str, Request]]]) -> None:
    def median_milliseconds(port: int, request: Request) -> float:
        return drive(port, cycle([request]), seconds=rig.options.seconds / 10, connections=1).milliseconds(
            0.5
        )

    for name in sides[0][1]:
        runs = [partial(median_milliseconds, port, requests[name]) for port, requests in sides]
        for warm_up in runs:
            warm_up()
        before, after = rig.alternate(*runs)
        compare(name, "ms", after, before, "1.3 or less", digits=1)


def run(rig: Rig) -> None:
    size = rig.options.conversations
    with rig.product(size) as small, rig.product(10 * size) as large:
        sizes = ((small, size), (large, 10 * size))
        measure(
            rig, [(product.stack.port, reads(product, Staff(product), count)) for product, count in sizes]
        )

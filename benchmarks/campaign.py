"""Live traffic while a campaign of 100,000 is sent at 1,000 a second and its receipts come back."""

import time
from statistics import median

from benchmarks import seed
from benchmarks.load import drive
from benchmarks.rig import Rig
from tests.support.stack import eventually

RECIPIENTS = 100_000


def run(rig: Rig) -> None:
    with rig.product(1000) as product:
        stack = product.stack
        stack.meta.configure(latency=0.2, receipts=["sent", "delivered", "read"])
        product.db.execute("UPDATE conversations_whatsappaccount SET daily_limit = NULL")
        product.start_worker()

        def api(path: str, **body: object) -> dict[str, str]:
            url, headers = f"{stack.url}/api/v1/campaigns{path}", {"X-API-Key": product.key}
            return stack.http.request("POST", url, headers=headers, timeout=300, **body).json()

        sheet = "teléfono;nombre\n" + "".join(f"098{n + 1:07};Cliente {n}\n" for n in range(RECIPIENTS))
        began = time.monotonic()
        draft = api(
            "", fields={"file": ("a.csv", sheet.encode()), "template": "seguimiento", "language": "es"}
        )
        print(f"  imported {draft['recipient_count']:,} rows in {time.monotonic() - began:.1f} s", flush=True)
        api(f"/{draft['id']}/start")

        def reply_reaches_meta(n: int) -> float:
            text, seen, began = f"En vivo {n}", stack.meta.log_count()["total"], time.time()
            stack.tool(product.key, "reply_to_conversation", id=seed.row_id("conversation", n), text=text)

            def arrivals() -> list[float]:
                return [line["at"] for line in stack.meta.log(seen) if line["body"]["type"] == "text"]

            return eventually(arrivals, timeout=60, every=0.3)[0] - began

        def message_reaches_inbox(n: int) -> float:
            ((seen,),) = product.db.execute(
                "SELECT counter FROM conversations_lock WHERE name = 'events'"
            ).fetchall()
            began = time.time()
            # Straight to us: the sandbox would queue it behind the receipts that it has yet to post.
            wamid = f"wamid.LIVE{n}"
            item = {"from": seed.phone(n)[1:], "id": wamid, "timestamp": str(int(time.time()))}
            drive(
                stack.port, [product.webhook(messages=[{**item, "type": "text", "text": {"body": "Hola"}}])]
            )
            shown = f"conversation_id = '{seed.row_id('conversation', n)}' AND type = 'message.received'"
            eventually(
                lambda: product.count("event", f"tenant_id = '{tenant}' AND sequence > {seen} AND {shown}"),
                60,
            )
            return time.time() - began

        ((tenant,),) = product.db.execute("SELECT id FROM conversations_tenant").fetchall()
        seconds: dict[object, list[float]] = {reply_reaches_meta: [], message_reaches_inbox: []}
        began = time.monotonic()
        for n in range(1000):
            for act, taken in seconds.items():
                time.sleep(1)
                taken.append(act(n))
            if product.count("campaign", "status = 'completed'"):
                break
        sent = stack.meta.log_count()["delivered"]
        print(f"  {sent:,} delivered in {time.monotonic() - began:.0f} s, with three receipts each")
        for act, taken in seconds.items():
            name = act.__name__.replace("_", " ")
            print(
                f"  {name}: median {median(taken):.2f} s, worst {max(taken):.2f} s of {len(taken)}; goal 1 s"
            )

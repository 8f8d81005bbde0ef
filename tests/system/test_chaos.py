"""Real processes are killed, Redis is frozen and emptied, PostgreSQL crashes, and Meta misbehaves.

What reached customers is counted from the sandbox's log. CHAOS_REPLIES=10000 runs the full size.
"""

import os
import random
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
import urllib3

from tests.support.servers import OwnPostgres, OwnRedis
from tests.support.stack import Stack, eventually

REPLIES = int(os.environ.get("CHAOS_REPLIES", 600))
SEED = int(os.environ.get("CHAOS_SEED", 1))
CONVERSATIONS = REPLIES // 10
AGENTS = 6
ROUNDS_OF_HAVOC = 1 + REPLIES // 2000
SECONDS_A_ROUND = 25  # Agents pace themselves so that havoc finds them at work.
FAULTS = (
    {"kind": "timeout", "probability": 0.005},
    {"kind": "lost", "probability": 0.003},
    {"kind": "server_error", "delivered": True, "probability": 0.005},
    {"kind": "server_error", "delivered": False, "probability": 0.003},
    {"kind": "error", "code": 130429, "probability": 0.005},
    {"kind": "error", "code": 131016, "probability": 0.02},
    {"kind": "failed_receipt", "code": 131026, "probability": 0.003},
)
# These strike whatever the seed. The customer gets the message, and no receipt comes to stop a wrong retry.
UNSETTLED = ("timeout", "server_error", "disconnect")
UNSETTLED_EACH = 2


def insist(stack, key, name, **arguments):
    """Calls until it is answered, as a careful client does."""

    def answered():
        with suppress(urllib3.exceptions.HTTPError, KeyError, ValueError):
            return stack.tool(key, name, **arguments)
        return None

    return eventually(answered, timeout=120, every=0.2)


def all_conversations(stack, key):
    found, cursor = [], None
    while True:
        page = insist(stack, key, "list_conversations", limit=100, cursor=cursor)
        found += page["conversations"]
        if not (cursor := page["next_cursor"]):
            return found


def wreak_havoc(stack, postgres, redis):
    chance = random.Random(SEED)

    def kill_workers(count):
        for worker in chance.sample(stack.workers, count):
            stack.processes.kill(worker)
            stack.workers.remove(worker)
            stack.start_worker()

    def kill_web():
        stack.processes.kill(stack.web)
        stack.start_web()

    def freeze_redis():
        redis.freeze()
        time.sleep(2)
        redis.thaw_and_empty()

    for round_number in range(ROUNDS_OF_HAVOC):
        acts = [kill_web, freeze_redis, postgres.crash_and_restart]
        chance.shuffle(acts)
        # Killing all three is sure to hit whichever holds the leases.
        for act in [lambda n=round_number: kill_workers(1 if n % 2 else 3), *acts]:
            time.sleep(chance.uniform(0.5, 1.5))
            act()
        time.sleep(
            0 if round_number + 1 == ROUNDS_OF_HAVOC else 15
        )  # For the dead workers' leases to pass on


@pytest.mark.once
@pytest.mark.timeout(1200)
def test_nothing_is_lost_doubled_or_reordered(tmp_path):
    with (
        OwnPostgres() as postgres,
        OwnRedis() as redis,
        Stack(
            tmp_path,
            database_url=postgres.url,
            redis_url=redis.url,
            WHATSAPP_TIMEOUT="3",
            API_RATE_LIMIT="1000000",
        ) as stack,
    ):
        numbers = [stack.connect(number=f"20000000000010{n}")["number"] for n in range(3)]
        key = stack.create_key()
        stack.start()
        stack.start_worker(), stack.start_worker()
        number_of = {f"+593991{n:06}": numbers[n % len(numbers)] for n in range(CONVERSATIONS)}
        written, acknowledged = defaultdict(list), {}

        def write(phone, text):
            stack.meta.write(number_of[phone], phone=phone, text=text)
            written[phone].append(text)

        for phone in number_of:
            write(phone, "Hola")
        eventually(lambda: len(all_conversations(stack, key)) == CONVERSATIONS, timeout=120, every=0.5)
        conversations = all_conversations(stack, key)
        stack.meta.configure(seed=SEED, latency=0.1, repeat_receipts=0.2, shuffle_receipts=True)
        for kind, conversation in zip(UNSETTLED, conversations, strict=False):
            to = conversation["customer_phone"]
            stack.meta.add_fault(kind, to=to, count=UNSETTLED_EACH, delivered=True, receipts=False)
        for fault in FAULTS:
            stack.meta.add_fault(**fault, count=None)

        def act_as_agent(mine):
            for conversation in mine:
                phone = conversation["customer_phone"]
                for turn in range(REPLIES // CONVERSATIONS):
                    text = f"{phone} {turn}"
                    reply = {"id": conversation["id"], "text": text, "idempotency_key": text}
                    acknowledged[text] = insist(stack, key, "reply_to_conversation", **reply)[
                        "notification_id"
                    ]
                    if turn % 4 == 0:
                        write(phone, f"pregunta {turn}")
                    time.sleep((ROUNDS_OF_HAVOC * SECONDS_A_ROUND - 15) * AGENTS / REPLIES)

        with ThreadPoolExecutor(AGENTS + 1) as threads:
            havoc = threads.submit(wreak_havoc, stack, postgres, redis)
            list(threads.map(act_as_agent, [conversations[n::AGENTS] for n in range(AGENTS)]))
            havoc.result()

        def settled_history(conversation):
            messages = insist(stack, key, "get_conversation_messages", id=conversation["id"])["messages"]
            heard = sum(message["direction"] == "inbound" for message in messages)
            is_settled = all(message.get("status") != "pending" for message in messages)
            return is_settled and heard >= len(written[conversation["customer_phone"]]) and messages

        for conversation in conversations:  # The queue drains with nobody's help.
            eventually(lambda c=conversation: settled_history(c), timeout=240, every=0.5)
        stack.meta.wait_for_webhooks(60)
        time.sleep(1)
        histories = {c["customer_phone"]: eventually(lambda c=c: settled_history(c)) for c in conversations}
        log = stack.meta.log()

    delivered = [(line["to"], line["body"]["text"]["body"]) for line in log if line["outcome"] == "delivered"]
    times = Counter(text for _, text in delivered)
    turns = defaultdict(list)
    for to, text in delivered:
        assert text.startswith(to), "it went to the wrong customer"
        turns[to].append(int(text.split()[1]))
    status = {m["id"]: m.get("status") for messages in histories.values() for m in messages}
    heard = {
        p: [m["payload"]["body"] for m in ms if m["direction"] == "inbound"] for p, ms in histories.items()
    }
    faults = {
        "doubled": sum(count - 1 for count in times.values()),
        "out of order": sum(sent != sorted(sent) for sent in turns.values()),
        "silently lost": sum(
            text not in times and status.get(notification_id) not in ("unknown", "failed")
            for text, notification_id in acknowledged.items()
        ),
        "inbound lost or doubled": sum(
            sorted(heard[phone]) != sorted(texts) for phone, texts in written.items()
        ),
    }
    print(f"\n{ROUNDS_OF_HAVOC} rounds, {len(log)} calls, {len(times)} delivered, {faults}")
    print(dict(Counter(status[notification_id] for notification_id in acknowledged.values())))
    assert faults == dict.fromkeys(faults, 0)
    unsettled = [text for text in times if status[acknowledged[text]] == "unknown"]
    assert len(unsettled) >= len(UNSETTLED) * UNSETTLED_EACH
    assert len(acknowledged) == REPLIES
    assert len(times) > 0.8 * REPLIES
    assert {line["outcome"] for line in log} > {"delivered", "refused"}, (
        "the sandbox's faults must have struck"
    )

"""Fills the database quickly, by copying rows that the product itself wrote and varying them in SQL."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psycopg

Db = psycopg.Connection[Any]

OPEN_WINDOWS = 5000  # The newest conversations. The rest go back in time from there.
_KINDS = ("customer", "conversation", "message", "alias", "queued", "attempt", "account", "tenant", "label")
_FIRST = (
    "Ana María José Luis Carmen Jorge Rosa Carlos Lucía Pedro Elena Diego Sofía Andrés Paola Miguel Camila"
)
_LAST = "García Muñoz Vera Zambrano Torres Cedeño López Quishpe Andrade Castro Mora Ortiz Salazar Reyes Flores Paz"
_WORDS = (
    "hola pedido factura gracias envío precio mañana cuenta pago tienda ayuda cambio talla dirección café"
)


def row_id(kind: str, n: int) -> str:
    return f"00000000-0000-7000-800{_KINDS.index(kind) + 1}-{n:012x}"


def phone(n: int) -> str:
    return f"+5939{n * 7919 % 70_000_000 + 10_000_000}"


def _id(kind: str, n: str = "n") -> str:
    return f"('00000000-0000-7000-800{_KINDS.index(kind) + 1}-' || lpad(to_hex({n}), 12, '0'))::uuid"


def _word(words: str, index: str) -> str:
    listed = words.split()
    return f"('{{{','.join(listed)}}}'::text[])[1 + ({index}) % {len(listed)}]"


def _folded(text: str) -> str:
    return f"translate(lower({text}), 'áéíóúñ', 'aeioun')"


def _micros(moment: str) -> str:
    return f"(extract(epoch FROM {moment}) * 1000000)::bigint"


def copy_rows(db: Db, table: str, model: str, first: int, count: int, **varied: str) -> None:
    """Copies of the first row that matches `model`, numbered `n`."""
    table = f"conversations_{table}"
    columns = [column.name for column in db.execute(f"SELECT * FROM {table} LIMIT 0").description or []]
    values = ", ".join(varied.get(column, f'model."{column}"') for column in columns)
    source = f"(SELECT * FROM {table} WHERE {model} LIMIT 1) model"
    series = f"generate_series({first}::bigint, {first + count - 1}) n"
    db.execute(f"INSERT INTO {table} SELECT {values} FROM {source}, {series}")


def history(db: Db, count: int, messages_each: int) -> None:
    """Conversation 0 is the newest. One in 50 awaits a reply; half of the messages are replies."""
    now = db.execute("SELECT date_trunc('second', now())::text").fetchall()[0][0]

    def last_wrote(n: str) -> str:
        return f"('{now}'::timestamptz - interval '1 hour' - ({n}) * interval '{80_000 // OPEN_WINDOWS} seconds')"

    digits = "(n * 7919 % 70000000 + 10000000)"
    name = f"{_word(_FIRST, 'n')} || ' ' || {_word(_LAST, 'n / 17')} || ' ' || {_word(_LAST, 'n / 277')}"
    at = last_wrote("n")
    owner = f"n / {messages_each}"
    said_at = f"({last_wrote(owner)} - (n % {messages_each}) * interval '1 minute')"
    text = " || ' ' || ".join([*(_word(_WORDS, f"n / {step}") for step in (1, 7, 61)), "n % 99991"])
    with _indexes_built_after(db):
        copy_rows(
            db, "customer", "true", 0, count, id=_id("customer"), name=name, name_search=_folded(name),
            phone=f"'+5939' || {digits}", phone_key=f"'+5939' || {digits}", user_id="'EC.' || n",
            phone_search=f"'09' || {digits} || ' 5939' || {digits}", phone_seen_at=at, name_seen_at=at,
        )  # fmt: skip
        copy_rows(
            db, "conversation", "true", 0, count, id=_id("conversation"), customer_id=_id("customer"),
            updated_at=at, last_customer_at=at, recency=_micros(at), created_at=at, opened_at=at,
            last_position=_micros(at), last_customer_position=_micros(at), with_ai="n % 3 = 0",
            awaiting_since=f"CASE WHEN n % 50 = 0 THEN {at} END", unread_count="(n % 50 = 0)::int",
            resolved_at=f"CASE WHEN n % 50 > 9 THEN {at} END",
        )  # fmt: skip
        copy_rows(
            db,
            "customeralias",
            "true",
            0,
            count,
            id=_id("alias"),
            conversation_id=_id("conversation"),
            value="'EC.' || n",
        )
        copy_rows(
            db, "message", "direction = 'inbound'", 0, count * messages_each, id=_id("message"),
            conversation_id=_id("conversation", owner), occurred_at=said_at, position=_micros(said_at),
            payload=f"jsonb_build_object('body', {text})", search_text=_folded(text), needs_reply="n % 2 = 0",
            is_waiting=f"({owner}) % 50 = 0 AND n % {messages_each} = 0", covered_by="NULL",
            direction="CASE WHEN n % 2 = 0 THEN 'inbound' ELSE 'outbound' END",
            author="CASE WHEN n % 2 = 0 THEN '' ELSE 'ai' END", wamid="CASE WHEN n % 2 = 0 THEN 'wamid.' || n END",
        )  # fmt: skip
        sent_at = last_wrote(f"2 * n / {messages_each}")
        copy_rows(
            db, "notification", "status = 'read'", 0, count * messages_each // 2, id=_id("message", "2 * n + 1"),
            conversation_id=_id("conversation", f"(2 * n + 1) / {messages_each}"), attempt_id="NULL",
            created_at=sent_at, due_at=sent_at, position=f"{_micros(sent_at)} - n % {messages_each}",
        )  # fmt: skip
    db.execute("VACUUM ANALYZE")
    db.execute("CHECKPOINT")


def more_numbers(db: Db, count: int, throughput: int) -> list[str]:
    """Numbers 0 to count - 1 of the same tenant, with the first number's token. Returns their ids at Meta."""
    varied = {"id": _id("account"), "phone_number_id": "(300000 + n)::text", "throughput": str(throughput)}
    copy_rows(db, "whatsappaccount", "true", 0, count, **varied)
    copy_rows(
        db, "sendinglease", "true", 0, count, account_id=_id("account"), holder="NULL", expires_at="now()"
    )
    return [str(300000 + n) for n in range(count)]


def queued_replies(db: Db, first: int, count: int, numbers: int) -> list[str]:
    """One pending reply in each of the first `count` conversations, dealt over `more_numbers`."""
    shared = {
        "id": _id("queued"),
        "conversation_id": _id("conversation", f"n - {first}"),
        "account_id": _id("account", f"n % {numbers}"),
        "position": f"{_micros('now()')} + n",
    }
    with db.transaction():
        db.execute(
            "UPDATE conversations_conversation SET last_customer_at = now() WHERE last_customer_at < now() - interval '20 hours'"
        )
        copy_rows(db, "message", "direction = 'outbound'", first, count, **shared, occurred_at="now()")
        copy_rows(
            db, "notification", "status = 'read'", first, count, **shared, status="'pending'", queued="true",
            attempt_id="NULL", attempt_count="0", expires_at="now() + interval '1 day'",
        )  # fmt: skip
    return [row_id("queued", n) for n in range(first, first + count)]


def sent_replies(db: Db, first: int, count: int, conversations: int) -> None:
    """Replies that Meta has accepted, as `wamid.SENT<n>`, and whose receipts are still to come."""
    shared = {"id": _id("queued"), "conversation_id": _id("conversation", f"n % {conversations}")}
    with db.transaction():
        copy_rows(db, "message", "direction = 'outbound'", first, count, **shared)
        copy_rows(
            db,
            "notification",
            "status = 'read'",
            first,
            count,
            **shared,
            status="'sent'",
            attempt_id=_id("attempt"),
        )
        copy_rows(
            db, "attempt", "true", first, count, id=_id("attempt"), notification_id=_id("queued"), status="'sent'",
            wamid="'wamid.SENT' || n",
        )  # fmt: skip


def long_thread(db: Db, conversation: int, count: int) -> None:
    first = 10**9
    said_at = f"(date_trunc('second', now()) - interval '2 hours' - (n - {first}) * interval '1 minute')"
    copy_rows(
        db, "message", f"conversation_id = '{row_id('conversation', conversation)}' AND direction = 'inbound'",
        first, count, id=_id("message"), occurred_at=said_at, position=_micros(said_at), wamid="'wamid.' || n",
    )  # fmt: skip


def label(db: Db, conversation: int) -> None:
    """A label that only that conversation has."""
    ids = [row_id("label", conversation), row_id("conversation", conversation)]
    db.execute(
        "INSERT INTO conversations_label (id, tenant_id, name) "
        "SELECT %s, tenant_id, 'Mayorista' FROM conversations_conversation WHERE id = %s",
        ids,
    )
    db.execute(
        "INSERT INTO conversations_conversation_labels (label_id, conversation_id) VALUES (%s, %s)", ids
    )


def logs(db: Db, count: int) -> None:
    """Events and entries of the audit trail."""
    fresh_id = "(left(model.id::text, 24) || lpad(to_hex(n), 12, '0'))::uuid"  # Old ones would be pruned.
    copy_rows(db, "event", "type = 'message.received'", 1000, count, id=fresh_id, sequence="n")
    db.execute("UPDATE conversations_lock SET counter = %s WHERE name = 'events'", [1000 + count])
    copy_rows(db, "auditentry", "tenant_id IS NOT NULL", 1000, count, id="n", target_name="'Clave ' || n")
    db.execute("SELECT setval(pg_get_serial_sequence('conversations_auditentry', 'id'), %s)", [1000 + count])


def small_tenants(db: Db, count: int, each: int, below: int, first_account: str) -> None:
    """Deals out the conversations just under number `below`: the first few to that account's tenant."""
    names = {"slug": "'small-' || n", "name": "'Tienda ' || n"}
    copy_rows(db, "tenant", "true", 1, count - 1, id=_id("tenant"), **names)
    numbers = {"id": _id("account"), "tenant_id": _id("tenant"), "phone_number_id": "(400000 + n)::text"}
    copy_rows(db, "whatsappaccount", "true", 1, count - 1, **numbers)
    nth = f"({below - 1} - n) / {each}"
    dealt = (
        f"(SELECT {_id('conversation')} AS conversation, {_id('customer')} AS customer, a.id, a.tenant_id "
        f"FROM generate_series({below - count * each}, {below - 1}) n JOIN conversations_whatsappaccount a "
        f"ON a.id = CASE WHEN {nth} = 0 THEN '{first_account}'::uuid ELSE {_id('account', nth)} END) owner"
    )
    for table, match in (
        ("customer", "t.id = customer"),
        ("conversation", "t.id = conversation"),
        ("message", "conversation_id = conversation"),
        ("notification", "conversation_id = conversation"),
    ):
        moved = "account_id = owner.id, tenant_id = owner.tenant_id"
        db.execute(f"UPDATE conversations_{table} t SET {moved} FROM {dealt} WHERE {match}")


@contextmanager
def _indexes_built_after(db: Db) -> Iterator[None]:
    indexes = db.execute(
        "SELECT indexname, indexdef FROM pg_indexes WHERE tablename = ANY(%s) "
        "AND indexname NOT IN (SELECT conname FROM pg_constraint)",
        [[f"conversations_{table}" for table in ("customer", "conversation", "message", "notification")]],
    ).fetchall()
    db.execute("SET session_replication_role = replica; SET maintenance_work_mem = '1GB'")
    for name, _ in indexes:
        db.execute(f'DROP INDEX "{name}"')
    yield
    for _, definition in indexes:
        db.execute(definition)
    db.execute("RESET session_replication_role")

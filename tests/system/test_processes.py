import hmac
import json
import signal
from concurrent.futures import ThreadPoolExecutor

from tests.support.stack import eventually
from tests.support.world import incoming


def test_concurrent_repeats_and_a_clean_stop(stack):
    """Embedded, the server is stopped; with Redis, the worker."""
    connected, key = stack.connect(), stack.create_key()
    stack.start()
    phones = [f"+5939910000{n:02}" for n in range(10)]
    for phone in phones:
        stack.meta.write(connected["number"], phone=phone, text="Hola")
    value = {
        "metadata": {"phone_number_id": connected["number"]},
        "messages": [incoming("Dos veces", phone=phones[0])],
    }
    body = json.dumps({"entry": [{"id": "1", "changes": [{"field": "messages", "value": value}]}]}).encode()
    headers = {"X-Hub-Signature-256": "sha256=" + hmac.digest(b"the-app-secret", body, "sha256").hex()}

    def post(_):
        return stack.http.request(
            "POST", stack.url + connected["webhook_path"], body=body, headers=headers
        ).status

    with ThreadPoolExecutor(8) as threads:
        assert set(threads.map(post, range(16))) == {200}
    eventually(lambda: len(stack.tool(key, "list_conversations")["conversations"]) == 10, timeout=60)
    ids = [conversation["id"] for conversation in stack.tool(key, "list_conversations")["conversations"]]

    stack.meta.configure(latency=2, receipts=[])  # So that only the calls' own answers can settle them
    for conversation_id in ids:
        stack.tool(key, "reply_to_conversation", id=conversation_id, text="Claro")
    eventually(lambda: stack.meta.log_count()["total"] == 10)
    sender = stack.workers[0] if stack.workers else stack.web
    sender.send_signal(signal.SIGTERM)
    assert sender.wait(30) == 0
    if not stack.workers:
        stack.start_web()

    messages = [m for id_ in ids for m in stack.tool(key, "get_conversation_messages", id=id_)["messages"]]
    assert [m["status"] for m in messages if m["direction"] == "outbound"] == ["sent"] * 10
    assert [m["payload"]["body"] for m in messages].count("Dos veces") == 1

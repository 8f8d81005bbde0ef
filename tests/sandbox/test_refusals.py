import time

import pytest

LINK = "https://example.com/a"


def code(response):
    return response.json()["error"]["code"]


def buttons(*titles):
    replies = [{"type": "reply", "reply": {"id": str(n), "title": title}} for n, title in enumerate(titles)]
    return {"type": "button", "body": {"text": "?"}, "action": {"buttons": replies}}


def menu(*sizes):
    sections = [
        {"title": "S", "rows": [{"id": f"{n}-{row}", "title": "R"} for row in range(size)]}
        for n, size in enumerate(sizes)
    ]
    return {"type": "list", "body": {"text": "?"}, "action": {"button": "Ver", "sections": sections}}


@pytest.mark.parametrize(
    ("kind", "content", "more", "expected"),
    [
        ("text", {"body": "x" * 4097}, {}, 100),
        ("text", {"body": ""}, {}, 100),
        ("text", "Hola", {}, 100),
        ("text", None, {"to": "nobody"}, 131009),
        ("text", None, {"to": None}, 100),
        ("text", None, {"to": "+15550000001"}, 131021),
        ("text", None, {"recipient": "593990000001"}, 131009),
        ("text", None, {"messaging_product": "sms"}, 100),
        ("text", None, {"biz_opaque_callback_data": "x" * 513}, 100),
        ("poll", {}, {}, 100),
        ("image", {"id": "1", "link": LINK}, {}, 100),
        ("image", {"id": "1"}, {}, 100),
        ("image", {"link": LINK, "caption": "x" * 1025}, {}, 100),
        ("audio", {"link": LINK, "caption": "Hola"}, {}, 100),
        ("location", {"latitude": 0}, {}, 100),
        ("location", {"latitude": 91, "longitude": 0}, {}, 100),
        ("contacts", [{"name": {}}], {}, 100),
        ("interactive", buttons("a", "b", "c", "d"), {}, 100),
        ("interactive", buttons("x" * 21), {}, 100),
        ("interactive", buttons("a", "a"), {}, 131009),
        ("interactive", menu(6, 5), {}, 131009),
    ],
)
def test_bad_message(meta, kind, content, more, expected):
    response = meta.send(kind, content, **more)
    assert response.status == 400
    assert code(response) == expected
    assert meta.outcomes() == [("refused", expected)]
    assert meta.received() == []


def test_the_longest_text_passes(meta):
    assert meta.send(content={"body": "ñ" * 4096}).status == 200


def test_broken_json_is_refused_and_logged(meta):
    assert code(meta.call("POST", f"{meta.number}/messages", body=b"{")) == 100
    assert meta.outcomes() == [("refused", 100)]


def test_a_new_token_revokes_the_old_one(meta):
    assert code(meta.send(token="guess")) == 190
    meta.control.add_number(meta.number, access_token="token-2")
    dead = meta.send()
    assert dead.status == 401
    assert code(dead) == 190
    assert meta.send(token="token-2").status == 200


def test_a_token_reaches_only_its_own_account(meta):
    meta.control.add_number("2", waba_id="3", access_token="other", app_secret="other")
    media_id = meta.upload(b"%PDF", "application/pdf").json()["id"]
    for path in (meta.number, f"{meta.waba}/message_templates", media_id):
        assert meta.call("GET", path).status == 200
        assert code(meta.call("GET", path, token="other")) == 100


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("no_existe", ["Ana"], 132001),
        ("pedido_enviado", ["Ana"], 132000),
        ("seguimiento", ["Ana", "de más"], 132000),
        ("seguimiento", ["Ana\nPérez"], 132018),
        ("seguimiento", ["Ana\tPérez"], 132018),
        ("seguimiento", ["Ana     Pérez"], 132018),
        ("seguimiento", [""], 131008),
        ("seguimiento", ["x" * 1000], 132005),
    ],
)
def test_bad_template_values(meta, name, values, expected):
    assert code(meta.send_template(name, *values)) == expected


@pytest.mark.parametrize(
    ("status", "expected"), [("PAUSED", 132015), ("DISABLED", 132016), ("PENDING", 132001)]
)
def test_unusable_template(meta, status, expected):
    meta.control.set_template_status(meta.waba, "seguimiento", status)
    assert code(meta.send_template("seguimiento", "Ana")) == expected
    meta.control.set_template_status(meta.waba, "seguimiento", "REINSTATED")
    assert meta.send_template("seguimiento", "Ana").status == 200
    meta.control.wait_for_webhooks()
    updates = [change for change in meta.receiver.changes() if change["field"] != "messages"]
    assert [change["value"]["event"] for change in updates] == [status, "REINSTATED"]


def test_authentication_template_needs_a_phone_and_its_code_twice(meta):
    components = [
        {"type": "BODY"},
        {"type": "BUTTONS", "buttons": [{"type": "OTP", "otp_type": "COPY_CODE"}]},
    ]
    draft = {"name": "otp", "language": "es", "category": "AUTHENTICATION", "components": components}
    meta.call("POST", f"{meta.waba}/message_templates", json=draft)
    meta.control.set_template_status(meta.waba, "otp", "APPROVED")
    button = [
        {"type": "button", "sub_type": "url", "index": 0, "parameters": [{"type": "text", "text": "1"}]}
    ]
    assert code(meta.send_template("otp", "1", components=button, recipient=meta.first["user_id"])) == 131062
    assert code(meta.send_template("otp", "1")) == 131008
    assert meta.send_template("otp", "1", components=button).status == 200


def test_throughput(meta):
    meta.control.add_number(meta.number, throughput=0.1)
    assert meta.send().status == 200
    assert code(meta.send()) == 130429
    meta.control.configure(enforce_throughput=False)
    assert meta.send().status == 200


def test_pair_limit_binds_one_customer_only(meta):
    meta.control.configure(receipts=[], enforce_throughput=False)
    assert {meta.send().status for _ in range(45)} == {200}
    assert code(meta.send()) == 131056
    assert meta.send_template("seguimiento", "Luz", to="+593990000002").status == 200


def test_closed_window_fails_by_receipt_or_in_the_answer(meta):
    meta.control.age_window(meta.number, phone=meta.phone)
    assert meta.send().status == 200
    (failed,) = meta.statuses()
    assert failed["status"] == "failed"
    assert failed["errors"][0]["code"] == 131047
    assert "recipient_user_id" not in failed
    assert meta.receiver.items("contacts") == []
    meta.control.configure(window_error="answer")
    meta.send()
    meta.send_template("seguimiento", "Ana")
    assert meta.outcomes() == [("failed", 131047), ("refused", 131047), ("delivered", None)]


def test_window_goes_by_the_newest_timestamp(meta):
    for phone in (meta.phone, "+593990000002"):
        meta.control.write(meta.number, phone=phone, text="Ayer", timestamp=time.time() - 25 * 3600)
        meta.send(to=phone)
    assert meta.outcomes() == [("delivered", None), ("failed", 131047)]


def test_failures_that_only_a_receipt_reports(meta):
    meta.send("image", {"id": meta.upload(b"%PDF", "application/pdf").json()["id"]})
    meta.send("reaction", {"message_id": "wamid.unknown", "emoji": "👍"})
    assert [status["errors"][0]["code"] for status in meta.statuses()] == [131053, 131009]


@pytest.mark.parametrize(
    ("size", "mime_type"), [(9, "audio/opus"), (0, "image/png"), (5 * 2**20 + 1, "image/png")]
)
def test_bad_upload(meta, size, mime_type):
    assert code(meta.upload(b"x" * size, mime_type)) == 100


def test_download_needs_the_token(meta):
    url = meta.call("GET", meta.control.add_media(b"private", "text/plain")["id"]).json()["url"]
    assert meta.call("GET", url, token="guess").status == 401
    assert meta.call("GET", url).data == b"private"

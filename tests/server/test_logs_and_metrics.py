import json
import logging
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from prometheus_client.parser import text_string_to_metric_families

from conversations import clock
from summit_notify.logs import JsonFormatter, redact
from tests.support.world import ANA, incoming


def line(message, error=None):
    record = logging.makeLogRecord({"name": "library", "levelname": "ERROR", "msg": message})
    record.exc_info = error and (type(error), error, error.__traceback__)
    return JsonFormatter().format(record)


@pytest.mark.parametrize(
    "private",
    [
        "+593 99 000 0001",
        "593990000001",
        "0990000001",
        "sn_Ab3-dEf_0123456789",
        "EAAGm0PX4ZCpsBA",
        "Bearer abc",
        "eyJhbGciOi.eyJzdWIi.c2ln",
        "wamid.HBgMNTkzOTkwMDAwMDAx",
    ],
)
def test_a_librarys_line_loses_what_is_private(private):
    assert json.loads(line(f"saw {private} here"))["message"] == "saw [hidden] here"


def test_a_url_loses_its_password_and_query():
    assert redact("redis://:hunter2@redis:6379/0?q=ana") == "redis://[hidden]redis:6379/0?[hidden]"


@given(st.uuids())
def test_ids_stay_readable(id):
    assert redact(f"Attempt {id} ended") == f"Attempt {id} ended"


@given(st.text(st.characters()))
def test_any_text_makes_one_line_of_json(text):
    assert "\n" not in line(text)
    assert json.loads(line(text))["level"] == "error"


def test_an_exception_shows_its_place_and_not_its_words():
    try:
        raise ValueError("mi diagnóstico") from KeyError("Zambrano")
    except ValueError as error:
        written = line("It failed", error)
    error = json.loads(written)["error"]
    assert (error["type"], error["cause"]["type"]) == ("builtins.ValueError", "builtins.KeyError")
    assert "test_an_exception_shows_its_place" in error["stack"][-1]
    assert "diagn" not in written and "Zambrano" not in written


def test_a_failed_request_is_logged_by_its_route(client, db, caplog, monkeypatch):
    monkeypatch.setattr("allauth.account.views.PasswordResetFromKeyView.dispatch", lambda *_, **__: 1 / 0)
    client.raise_request_exception = False
    assert client.get("/accounts/password/reset/key/1-the-secret/").status_code == 500
    written = JsonFormatter().format(caplog.records[-1])
    assert "password/reset/key" in written and "the-secret" not in written


def test_metrics_need_their_token(client, db, settings, shop):
    assert client.get("/metrics", headers={"Authorization": "Bearer "}).status_code == 404
    settings.METRICS_TOKEN = "scrape"
    for credential in ("", "Bearer wrong", "Bearer ñ", f"Bearer {shop.key}"):
        assert client.get("/metrics", headers={"Authorization": credential}).status_code == 401


def test_metrics_follow_the_queue_outcomes_and_webhook_lag(
    world, shop, client, settings, time_machine, django_assert_num_queries
):
    settings.METRICS_TOKEN = "scrape"

    def read():
        with django_assert_num_queries(8):
            text = client.get("/metrics", headers={"Authorization": "Bearer scrape"}).text
        assert ANA[1:] not in text
        samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
        return {s.name.removeprefix("summit_notify_") + s.labels.get("error", ""): s.value for s in samples}

    conversation = shop.write()
    for _ in range(3):
        shop.reply(conversation)
    shop.post(shop.change(messages=[incoming()]), apply=False)
    time_machine.move_to(clock.now() + timedelta(seconds=90))
    waiting = read()
    assert (waiting["queue_depth"], waiting["webhooks_waiting"]) == (3, 1)
    assert waiting["queue_age_seconds"] >= 90 and waiting["webhook_lag_seconds"] >= 90

    world.meta.add_fault("error", code=131026)
    world.work()
    done = read()
    assert (done["queue_depth"], done["queue_age_seconds"], done["webhook_lag_seconds"]) == (0, 0, 0)
    assert (done["recent_attempts"], done["recent_attemptsundeliverable"]) == (2, 1)
    time_machine.move_to(clock.now() + timedelta(minutes=6))
    assert "recent_attempts" not in read()

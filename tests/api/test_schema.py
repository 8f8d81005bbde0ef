"""Schemathesis calls the WSGI application in this process. No worker runs, so no URL is ever fetched."""

import socket
from urllib.parse import urlsplit

import pytest
import schemathesis
from django.core import signals
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.validation import validate_schema
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from conversations.api import reference
from tests.support.world import ANA

CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
NOTIFICATION = {"to": ANA, "template": "seguimiento", "parameters": ["Ana"]}


@pytest.fixture
def only_the_sandbox(world, monkeypatch):
    """Python may reach the sandbox and nothing else, and requests leave the test's transaction open."""
    sandbox = ("127.0.0.1", urlsplit(world.meta.url).port)
    connect, resolve = socket.socket.connect, socket.getaddrinfo

    def checked(address):
        assert address == sandbox
        return address

    monkeypatch.setattr(socket.socket, "connect", lambda self, address: connect(self, checked(address)))
    monkeypatch.setattr(socket, "getaddrinfo", lambda *args: resolve(*checked(args[:2]), *args[2:]))
    for signal in (signals.request_started, signals.request_finished):
        signal.disconnect(close_old_connections)
    yield
    for signal in (signals.request_started, signals.request_finished):
        signal.connect(close_old_connections)


def test_the_document_is_valid_and_made_without_guesses():
    validate_schema(reference.document())
    assert not GENERATOR_STATS


@pytest.mark.once
def test_schemathesis_finds_no_fault_and_no_answer_off_the_schema(shop, world, things, only_the_sandbox):
    schema = schemathesis.openapi.from_wsgi("/api/v1/openapi.json", get_wsgi_application())
    sound_bodies = {
        "notifications": NOTIFICATION,
        "batch": {"notifications": [NOTIFICATION, {}]},
        "reply": {"text": "Hola"},
        "test": {"to": ANA},
        "event-endpoints": {"url": world.inbox.url},
    }
    succeeded = set()

    def check(case, is_sound):
        parts = case.path.split("/")
        if is_sound:  # Chance alone would never find a thing that exists.
            ids = {"id": things.get(parts[3]), "message_id": things["message_id"]}
            case.path_parameters = {name: ids[name] for name in case.path_parameters or ()}
            if isinstance(case.body, dict):
                case.body = {**case.body, **sound_bodies.get(parts[-1], {})}
        call(case)

    def call(case):
        response = case.call(headers={"Authorization": f"Bearer {shop.key}"})
        case.validate_response(response, checks=CHECKS)
        if response.status_code < 300:
            succeeded.add(case.operation.label)
        return response

    def make(path, **parts):
        return call(schema["/api/v1" + path]["POST"].Case(**parts)).json()

    # These need a real file, or a thing in a state that the calls below would not leave it in.
    form = {"file": b"nombre;celular\nAna;0990000001\n", "template": "seguimiento"}
    draft = make("/campaigns", body=form, media_type="multipart/form-data")
    call(schema["/api/v1/campaigns/{id}"]["DELETE"].Case(path_parameters={"id": draft["id"]}))
    campaign = {"id": make("/campaigns", body=form, media_type="multipart/form-data")["id"]}
    for action in ("mapping", "test", "start", "schedule", "pause", "resend", "cancel"):
        body = {"test": {"to": ANA}, "resend": {"status": "failed"}}.get(action, {})
        make(
            f"/campaigns/{{id}}/{action}", path_parameters=campaign, body=body, media_type="application/json"
        )
    pending = make("/notifications", body=NOTIFICATION, media_type="application/json")
    make("/notifications/{id}/cancel", path_parameters={"id": pending["notification_id"]})

    operations = [result.ok() for result in schema.get_all_operations()]
    for operation in sorted(operations, key=lambda operation: operation.method.upper() == "DELETE"):
        modes = schemathesis.GenerationMode
        has_input = operation.body or operation.query
        for mode in (modes.POSITIVE, modes.NEGATIVE) if has_input else (modes.POSITIVE,):
            cases = given(operation.as_strategy(generation_mode=mode), st.sampled_from([True, True, False]))
            settings(max_examples=20 if has_input else 3, phases=[Phase.generate])(cases(check))()
    assert {operation.label for operation in operations} - succeeded == set()

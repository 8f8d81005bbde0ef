"""A mail server or a provider that does not answer holds no database connection."""

import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from allauth.core.context import request_context

from conversations.db.pool import REQUEST_CONNECTIONS, request_connection
from conversations.signin.adapters import AccountAdapter
from conversations.signin.openid import Adapter


def mail(port):
    AccountAdapter().send_mail("account/email/password_reset_key", "ana@example.com", {})


def ask_provider(port):
    Adapter().get_requests_session().get(f"http://127.0.0.1:{port}/")


@pytest.mark.parametrize("call", [mail, ask_provider])
def test_more_requests_than_connections_can_wait(settings, rf, call):
    def request():
        with request_connection(), request_context(rf.get("/")):
            call(settings.EMAIL_PORT)

    many = REQUEST_CONNECTIONS + 1
    with ThreadPoolExecutor(many) as threads, ExitStack() as opened:
        silent = opened.enter_context(socket.create_server(("127.0.0.1", 0)))
        silent.settimeout(4)  # Less than either's own patience
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        settings.EMAIL_HOST, settings.EMAIL_PORT = silent.getsockname()
        requests = []
        for _ in range(many):
            requests.append(threads.submit(request))
            opened.enter_context(silent.accept()[0])
        assert not any(waiting.done() for waiting in requests)

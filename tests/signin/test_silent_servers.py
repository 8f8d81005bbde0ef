"""A mail server or a sign-in provider that does not answer holds up no other request."""

import socket

import pytest
from allauth.core.context import request_context

from conversations.signin.adapters import AccountAdapter
from conversations.signin.openid import Adapter
from tests.support.silent import assert_waiting_holds_up_no_request


def mail(port):
    AccountAdapter().send_mail("account/email/password_reset_key", "ana@example.com", {})


def ask_provider(port):
    Adapter().get_requests_session().get(f"http://127.0.0.1:{port}/")


@pytest.mark.parametrize("call", [mail, ask_provider])
def test_more_requests_than_connections_can_wait(settings, rf, call):
    def request():
        with request_context(rf.get("/")):
            call(settings.EMAIL_PORT)

    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(4)  # Less than either client's own timeout
        settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        settings.EMAIL_HOST, settings.EMAIL_PORT = silent.getsockname()
        assert_waiting_holds_up_no_request(request, silent)

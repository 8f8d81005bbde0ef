import base64
import hmac
import re
import time

from tests.factories import PASSWORD


def sign_in(client, email, password=PASSWORD, **extra):
    return client.post("/accounts/login/", {"login": email, "password": password}, **extra)


def is_signed_in(client):
    return "_auth_user_id" in client.session


def app_code(secret, steps_ahead=0):
    """What an authenticator app shows (RFC 6238)."""
    digest = hmac.digest(base64.b32decode(secret), (int(time.time()) // 30 + steps_ahead).to_bytes(8), "sha1")
    start = digest[-1] & 15
    return f"{int.from_bytes(digest[start : start + 4]) % 2**31 % 10**6:06}"


def turn_on_second_factor(client, user):
    """Returns the app's secret and the recovery codes, and signs out."""
    sign_in(client, user.email)
    client.post("/accounts/reauthenticate/", {"password": PASSWORD})
    secret = re.search(r'value="([A-Z2-7]{32})"', client.get("/accounts/2fa/totp/activate/").text)[1]
    client.post("/accounts/2fa/totp/activate/", {"code": app_code(secret)})
    codes = client.get("/accounts/2fa/recovery-codes/download/").text.split()
    client.logout()
    return secret, codes


def passes_second_factor(client, user, code):
    client.logout()
    assert sign_in(client, user.email).url == "/accounts/2fa/authenticate/"
    client.post("/accounts/2fa/authenticate/", {"code": code})
    return is_signed_in(client)

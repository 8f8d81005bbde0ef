"""The product says "tú", so our catalog redoes the texts in which Django or allauth says "usted"."""

import html
import re

import pytest
from allauth.mfa.recovery_codes.internal.auth import RecoveryCodes
from allauth.mfa.totp.internal.auth import TOTP, generate_totp_secret
from django.test import Client

from conversations.admin.site import site
from conversations.models import Label
from tests.factories import PASSWORD, UserFactory
from tests.support.admin import admin_url

USTED = re.compile(
    r"[^.<>\"]*\b(?:usted|asegúrese|compruebe|confirme|contacte|corrija|elija|escriba|guárdelos|ingrese"
    r"|inténtelo|introduzca|póngase|seleccione|solicite|su cuenta)\b[^.<>\"]*",
    re.IGNORECASE,
)
ACCOUNT_PAGES = (
    "login logout signup inactive reauthenticate password/change password/set password/reset"
    " password/reset/done password/reset/key/1-used password/reset/key/done 2fa 2fa/reauthenticate"
    " 2fa/totp/activate 2fa/totp/deactivate 2fa/recovery-codes 2fa/recovery-codes/generate"
)


def formal_words(browser, paths):
    """On each page, and on its answers to a form that is filled in badly."""
    pages = []
    for path in paths:
        pages.append(page := browser.get(path, follow=True).text)
        names = set(re.findall(r'<(?:input|select|textarea)[^>]* name="(\w+)"', page))
        if not path.endswith(("logout/", "deactivate/")):
            for value in ("", "x" * 300, "-0.123456789", "9" * 30, "9" * 7):
                pages.append(browser.post(path, dict.fromkeys(names, value), follow=True).text)
    return {words.strip() for page in pages for words in USTED.findall(html.unescape(page))}


@pytest.fixture
def browser():
    return Client(headers={"Accept-Language": "es"})


def test_the_admin_says_tu(browser, shop):
    browser.force_login(UserFactory(is_superuser=True))
    Label.objects.create(tenant=shop.tenant, name="Envíos")
    paths = [admin_url(model, page) for model in site._registry for page in ("changelist", "add")]
    assert formal_words(browser, paths) == set()


@pytest.mark.parametrize("who", ["a visitor", "a user", "a user with a second factor"])
def test_the_account_pages_say_tu(browser, shop, who):
    user = shop.add_staff().user
    if who != "a visitor":
        browser.post("/accounts/login/", {"login": user.email, "password": PASSWORD})
    if who == "a user with a second factor":
        TOTP.activate(user, generate_totp_secret())
        RecoveryCodes.activate(user)
    assert formal_words(browser, [f"/accounts/{page}/" for page in ACCOUNT_PAGES.split()]) == set()

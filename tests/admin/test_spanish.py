"""What Django or Meta's client would say in English, or in broken Spanish."""

import asyncio
from uuid import uuid4

import aiohttp
import pytest
from django.contrib.auth.password_validation import password_validators_help_texts
from django.test import Client
from django.urls import reverse
from django.utils import translation
from django.views.defaults import server_error

from conversations import clock
from conversations.event_delivery import calls
from conversations.models import EventEndpoint, Label, UnappliedWebhook
from conversations.services.common.refusals import Refusal
from conversations.services.numbers.connecting import replace_token
from conversations.stored_errors import StoredError, translated
from tests.support.admin import admin_url
from tests.support.receiver import Receiver
from tests.support.world import incoming


def signed_in(shop, role):
    client = Client(headers={"Accept-Language": "es"})
    client.force_login(shop.add_staff(role).user)
    return client


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [("/nothing/", 404, "Página no encontrada"), ("/admin/", 403, "Tu rol no")],
)
def test_an_error_page_explains_and_leads_back(shop, path, status, words):
    answer = signed_in(shop, "staff").get(path, follow=True)
    assert answer.status_code == status
    assert words in answer.text and "Volver a la bandeja" in answer.text


@pytest.mark.parametrize("fault", [{"data": {"q": "\0"}}, {"headers": {"Host": "not a host"}}])
def test_a_bad_request_has_a_page_of_ours(operator, fault):
    answer = operator.get("/admin/", **fault)
    assert answer.status_code == 400 and "Check the address" in answer.text


def test_the_server_error_page_needs_no_database(rf):
    with translation.override("es"):
        assert "Error del servidor" in server_error(rf.get("/")).text


def test_a_saved_row_is_announced_with_no_wrong_article(shop):
    fields = {"tenant": shop.tenant.id, "name": "Envíos"}
    answer = signed_in(shop, "admin").post(admin_url(Label, "add"), fields, follow=True)
    assert "Se agregó “" in answer.text


def test_a_refused_token_is_explained(shop):
    with (
        translation.override("es"),
        pytest.raises(Refusal, match=r"no fue aceptado.*respondió con error 190"),
    ):
        replace_token(shop.account, "wrong")


def test_the_password_page_says_tu(shop):
    client = signed_in(shop, "staff")
    fields = {"oldpassword": "wrong", "password1": "una clave larga", "password2": "otra clave larga"}
    page = client.post(reverse("account_change_password"), fields).text
    assert "Escribe tu contraseña actual" in page and "Escribe la misma contraseña" in page
    with translation.override("es"):
        assert password_validators_help_texts()[0] == "Tu contraseña debe tener al menos 8 caracteres."


def test_the_reasons_of_kept_webhooks_are_translated(operator, shop):
    shop.post_body(b"{")
    shop.post_body(b"{}")
    shop.post(shop.change(messages=[incoming("Hola")], metadata={"phone_number_id": "555"}))
    shop.post(shop.change("novelty"))
    page = operator.get(admin_url(UnappliedWebhook), headers={"Accept-Language": "es"}).text
    for words in ("no es JSON válido", "lista de entradas", "sin conectar a esta app", "su campo (novelty)"):
        assert words in page


@pytest.mark.parametrize(("status", "words"), [(500, "respondió HTTP 500."), (302, "HTTP 302. No se siguen")])
def test_an_endpoints_error_is_translated(shop, status, words):
    async def post_to(url):
        async with aiohttp.ClientSession() as session:
            return await calls.send(
                session, calls.Post(uuid4(), uuid4(), uuid4(), url, "whsec_c2VjcmV0", b"{}")
            )

    with Receiver() as receiver:
        receiver.status = status
        error = asyncio.run(post_to(receiver.url)).error
    endpoint = EventEndpoint.objects.create(
        tenant=shop.tenant, url=receiver.url, failing_since=clock.now(), last_error=error
    )
    assert words in signed_in(shop, "admin").get(admin_url(EventEndpoint, "change", endpoint)).text


def test_every_stored_error_has_its_spanish():
    stored = [error.replace("%s", "7") for error in StoredError]
    with translation.override("es"):
        assert [text for text in stored if translated(text) == text] == []

"""What Django or Meta's client would say in English, or in broken Spanish."""

import pytest
from django.test import Client
from django.utils import translation
from django.views.defaults import server_error

from conversations.models import Label
from conversations.services.accounts import replace_token
from conversations.services.refusals import Refusal
from tests.support.admin import admin_url


def signed_in(shop, role):
    client = Client(headers={"Accept-Language": "es"})
    client.force_login(shop.add_staff(role).user)
    return client


@pytest.mark.parametrize(
    ("path", "status", "words"), [("/nothing/", 404, "Página no encontrada"), ("/admin/", 403, "Tu rol no")]
)
def test_an_error_page_explains_and_leads_back(shop, path, status, words):
    answer = signed_in(shop, "staff").get(path, follow=True)
    assert answer.status_code == status
    assert words in answer.text and "Volver a la bandeja" in answer.text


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

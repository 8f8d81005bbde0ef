"""A request that 0.1.0 accepted is still known when it is retried after an upgrade."""

import pytest

from conversations.models import IdempotencyKey

REPLY = {"text": "¿Vienes?", "buttons": ["Sí", "No"], "handoff": True, "send_at": "2099-01-01T10:00:00-05:00"}
NOTIFICATION = {"to": "+593990000001", "template": "seguimiento", "parameters": {"nombre": "Ana"}}


@pytest.mark.parametrize(
    ("path", "body", "stored_fingerprint"),
    [
        (
            "/whatsapp-conversations/0190b5a2-7c1e-7000-8000-000000000001/reply",
            REPLY,
            "c84ee9869d4f3ef7a7ef65b630b2d4960097fb6af6987ef341a23dceffab1c0c",
        ),
        ("/notifications", NOTIFICATION, "8cbaec602acde30640275eae42fe1e8a628d50777bade99fbc6df9425fa1ac4f"),
    ],
)
def test_a_retry_gets_the_first_answer(api, shop, path, body, stored_fingerprint):
    first = {"status": "pending"}
    IdempotencyKey.objects.create(tenant=shop.tenant, key="k", fingerprint=stored_fingerprint, answer=first)
    assert api.post(path, key="k", **body) == {**first, "duplicate": True}

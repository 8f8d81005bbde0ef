"""The demo's tenant. Its customers write through the sandbox, as real ones would through Meta."""

import time

from django.db import connection

from conversations.models import Conversation, Membership, Tenant, User
from conversations.sandbox.control import SandboxControl
from conversations.services.accounts import connect_number
from conversations.services.api_keys import issue_key, revoke_key

EMAIL = "demo@example.com"
KEY_NAME = "Agente de demostración"
NUMBER_ID, WABA_ID = "200000000000001", "100000000000001"
TOKEN, APP_SECRET = "demo-access-token", "demo-app-secret"
# Phone, name, minutes ago, what they wrote
OPENINGS = (
    ("+593990000011", "Rosa Quishpe", 26 * 60, "Buenas tardes, ¿ya tienen la factura de mi pedido 4790?"),
    ("+593990000012", "Andrés Muñoz", 42, "Me cobraron dos veces. Quiero hablar con una persona."),
    ("+593990000013", "Camila Vera", 6, "Hola, ¿hacen envíos a Cuenca?"),
)


def set_up(sandbox: SandboxControl, url: str, password: str) -> str:
    """Safe to run again. Returns a new API key."""
    sandbox.add_number(
        NUMBER_ID,
        waba_id=WABA_ID,
        access_token=TOKEN,
        app_secret=APP_SECRET,
        display_phone_number="+593 99 000 0100",
        verified_name="Café Cumbre",
    )
    defaults = {"name": "Café Cumbre", "time_zone": "America/Guayaquil"}
    tenant, _ = Tenant.objects.get_or_create(slug="demo", defaults=defaults)
    account = connect_number(
        tenant_slug=tenant.slug,
        phone_number_id=NUMBER_ID,
        waba_id=WABA_ID,
        access_token=TOKEN,
        app_secret=APP_SECRET,
        verify_token="demo",
        country="EC",
    )
    sandbox.add_number(NUMBER_ID, webhook_url=url + account.app.webhook_path)

    user, _ = User.objects.get_or_create(email=EMAIL, defaults={"name": "Demo", "is_superuser": True})
    user.set_password(password)
    user.save()
    Membership.objects.get_or_create(tenant=tenant, user=user, defaults={"role": Membership.Role.ADMIN})
    for earlier in tenant.api_keys.filter(name=KEY_NAME, revoked_at=None):
        revoke_key(earlier)
    _, key = issue_key(tenant, name=KEY_NAME)

    if not Conversation.objects.filter(tenant=tenant).exists():
        for phone, name, minutes, text in OPENINGS:
            sandbox.write(NUMBER_ID, phone=phone, name=name, text=text, timestamp=time.time() - 60 * minutes)
    connection.close()
    return key

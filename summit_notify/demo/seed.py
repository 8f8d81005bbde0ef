"""The demo's tenant. Its customers write through the sandbox, as real ones would through Meta."""

from django.db import connection

from conversations.models import Conversation, Label, Membership, SavedReply, Tenant, User, WhatsAppAccount
from conversations.sandbox.control import SandboxControl
from conversations.services.auth.api_keys import issue_key, revoke_key
from conversations.services.common.actors import Actor
from conversations.services.numbers.connecting import connect_number
from summit_notify.demo.acting import Performance
from summit_notify.demo.stories import COLLEAGUES, LABELS, SAVED_REPLIES

EMAIL = "demo@example.com"
KEY_NAME = "Agente de demostración"
NUMBER_ID, WABA_ID = "200000000000001", "100000000000001"
TOKEN, APP_SECRET = "demo-access-token", "demo-app-secret"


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
    connection.close()
    return key


def fill_inbox(sandbox: SandboxControl) -> None:
    """On the first run only. The product must be serving."""
    account = WhatsAppAccount.objects.get(phone_number_id=NUMBER_ID)
    tenant = account.tenant
    if not Conversation.objects.filter(tenant=tenant).exists():
        staff = {"Demo": User.objects.get(email=EMAIL)}
        for name, email in COLLEAGUES.items():
            staff[name] = User.objects.filter(email=email).first() or User.objects.create_user(
                email, name=name
            )
            Membership.objects.get_or_create(tenant=tenant, user=staff[name])
        for name in LABELS:
            Label.objects.get_or_create(tenant=tenant, name=name)
        for shortcut, text in SAVED_REPLIES.items():
            SavedReply.objects.get_or_create(tenant=tenant, shortcut=shortcut, defaults={"text": text})
        Performance(
            sandbox, account, {name: Actor(tenant.id, user=user) for name, user in staff.items()}
        ).play()
    connection.close()

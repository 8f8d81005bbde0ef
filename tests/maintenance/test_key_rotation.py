import pytest
from cryptography.fernet import Fernet
from django.core.management import CommandError

from conversations.encryption import decrypt, encrypt
from conversations.maintenance.key_rotation import all_readable
from conversations.models import EventEndpoint, MetaApp
from tests.factories import UserFactory
from tests.signin.support import app_code, passes_second_factor, turn_on_second_factor
from tests.support.commands import run


@pytest.fixture
def use_keys(settings):
    def restart_with(*keys):
        settings.ENCRYPTION_KEYS = keys
        decrypt.cache_clear()

    return restart_with


def test_after_rotation_everything_works_without_the_old_key(world, shop, client, settings, use_keys):
    [old], new, user = settings.ENCRYPTION_KEYS, Fernet.generate_key(), UserFactory()
    secret, recovery_codes = turn_on_second_factor(client, user)
    EventEndpoint.objects.create(
        tenant=shop.tenant, url="https://example.com", encrypted_secret=encrypt("whsec_x")
    )
    use_keys(new)
    assert not all_readable()
    use_keys(new, old)
    assert run("rotate-keys").startswith("6 secrets")
    use_keys(new)
    shop.reply(shop.write())
    world.work()
    assert len(shop.delivered()) == 1
    assert EventEndpoint.objects.get().secret == "whsec_x"
    assert passes_second_factor(client, user, app_code(secret, 1))
    assert passes_second_factor(client, user, recovery_codes[0])


def test_one_unreadable_secret_stops_the_whole_rotation(shop, settings, use_keys):
    stray = Fernet(Fernet.generate_key()).encrypt(b"x").decode()
    EventEndpoint.objects.create(tenant=shop.tenant, url="https://example.com", encrypted_secret=stray)
    before = list(MetaApp.objects.values())
    use_keys(Fernet.generate_key(), *settings.ENCRYPTION_KEYS)
    with pytest.raises(CommandError, match="Nothing was changed"):
        run("rotate-keys")
    assert list(MetaApp.objects.values()) == before

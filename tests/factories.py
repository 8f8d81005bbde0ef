import factory

from conversations.encryption import encrypt
from conversations.models import Membership, MetaApp, SendingLease, Tenant, User, WhatsAppAccount

PASSWORD = "correct horse battery"


class TenantFactory(factory.django.DjangoModelFactory):
    class Meta:
        model = Tenant

    slug = factory.Sequence(lambda n: f"tenant-{n}")
    name = factory.SelfAttribute("slug")
    country = "EC"


class MetaAppFactory(factory.django.DjangoModelFactory):
    class Meta:
        model = MetaApp

    encrypted_secret = factory.Sequence(lambda n: encrypt(f"app-secret-{n}"))
    encrypted_verify_token = factory.LazyFunction(lambda: encrypt("verify-me"))


class LeaseFactory(factory.django.DjangoModelFactory):
    class Meta:
        model = SendingLease


class AccountFactory(factory.django.DjangoModelFactory):
    class Meta:
        model = WhatsAppAccount
        skip_postgeneration_save = True

    tenant = factory.SubFactory(TenantFactory)
    app = factory.SubFactory(MetaAppFactory)
    phone_number_id = factory.Sequence(lambda n: str(200000000001000 + n))
    waba_id = factory.Sequence(lambda n: str(100000000001000 + n))
    encrypted_access_token = factory.Sequence(lambda n: encrypt(f"access-token-{n}"))
    lease = factory.RelatedFactory(LeaseFactory, "account")


class UserFactory(factory.django.DjangoModelFactory):
    class Meta:
        model = User

    email = factory.Sequence(lambda n: f"user{n}@example.com")
    password = factory.django.Password(PASSWORD)


class MembershipFactory(factory.django.DjangoModelFactory):
    class Meta:
        model = Membership

    tenant = factory.SubFactory(TenantFactory)
    user = factory.SubFactory(UserFactory)

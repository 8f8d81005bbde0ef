"""Connects a business number, and replaces its token."""

import hmac
import re
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import validate_slug
from django.utils.translation import gettext as _

from conversations import clock
from conversations.db.changes import Changes, transaction
from conversations.encryption import UnreadableSecret, encrypt
from conversations.models import MetaApp, SendingLease, Tenant, WhatsAppAccount
from conversations.models.accounts import MAX_THROUGHPUT
from conversations.services.common.phones import country_of, is_country
from conversations.services.common.refusals import Invalid, Refusal
from conversations.services.numbers import number_health
from conversations.services.numbers.account_updates import read_daily_limit
from conversations.services.numbers.time_zones import NOT_CHOSEN, TIME_ZONES, likely_zone
from conversations.services.templates.sync import sync_templates
from conversations.whatsapp.client import CloudApi, MetaError


def connect_number(
    *,
    tenant_slug: str,
    phone_number_id: str,
    waba_id: str,
    access_token: str,
    app_secret: str,
    verify_token: str,
    country: str | None = None,
    time_zone: str | None = None,
    throughput: int | None = None,
) -> WhatsAppAccount:
    """Create or update a number. Nothing is stored unless Meta accepts the token."""
    _check_input(tenant_slug, phone_number_id, waba_id, country, time_zone, throughput)
    for field, secret in (("app_secret", app_secret), ("verify_token", verify_token)):
        if not secret:
            raise Invalid(field, f"The {field.replace('_', ' ')} is empty.")
    if (
        WhatsAppAccount.objects.filter(phone_number_id=phone_number_id)
        .exclude(tenant__slug=tenant_slug)
        .exists()
    ):
        raise Refusal(
            "number_taken",
            _("This number belongs to another company. It must first be removed there, in the admin."),
        )
    details = _check_with_meta(access_token, phone_number_id, waba_id)

    with transaction() as changes:
        tenant, _created = Tenant.objects.get_or_create(slug=tenant_slug, defaults={"name": tenant_slug})
        _locate(changes, tenant, details["display_phone_number"], country, time_zone)
        values = {
            **details,
            **({"throughput": throughput} if throughput else {}),
            "app": _app_with_secret(app_secret, verify_token),
            "waba_id": waba_id,
            "encrypted_access_token": encrypt(access_token),
        }
        account, _created = WhatsAppAccount.objects.update_or_create(
            phone_number_id=phone_number_id, tenant=tenant, defaults=values
        )
        SendingLease.objects.get_or_create(account=account)
        number_health.resume(changes, account)
    try:
        sync_templates(account)
    except MetaError as error:
        raise Refusal(
            "meta_refused", _("The number is connected, but its templates were not synced. %s") % error
        ) from None
    return account


def replace_token(account: WhatsAppAccount, access_token: str) -> None:
    """Check a new token with Meta, store it, and let the queue go."""
    details = _check_with_meta(access_token, account.phone_number_id, account.waba_id)
    with transaction() as changes:
        changes.set(account, encrypted_access_token=encrypt(access_token), **details)
        number_health.resume(changes, account)


def _check_input(
    slug: str,
    phone_number_id: str,
    waba_id: str,
    country: str | None,
    time_zone: str | None,
    throughput: int | None,
) -> None:
    try:
        Tenant._meta.get_field("slug").run_validators(slug)
        validate_slug(slug)
    except ValidationError:
        raise Invalid(
            "tenant", "The tenant takes up to 50 letters, digits, dashes and underscores."
        ) from None
    for field, value in (("phone_number_id", phone_number_id), ("waba_id", waba_id)):
        if not re.fullmatch(r"[\w-]{1,64}", value, re.ASCII):
            raise Invalid(field, _("%s must be the id that Meta shows, such as 200000000000001.") % field)
    if country and not is_country(country.upper()):
        raise Invalid("country", f"{country} is not a country code such as EC, MX or BR.")
    if time_zone and time_zone not in TIME_ZONES:
        raise Invalid("time_zone", f"{time_zone} is not a time zone such as America/Guayaquil.")
    if throughput is not None and not 1 <= throughput <= MAX_THROUGHPUT:
        raise Invalid("throughput", f"The throughput must be from 1 to {MAX_THROUGHPUT} messages a second.")


def _locate(changes: Changes, tenant: Tenant, phone: str, country: str | None, time_zone: str | None) -> None:
    """The zone follows a country that is given or first learned, unless someone has chosen a zone."""
    if country := country or ("" if tenant.country else country_of(phone)):
        changes.set(tenant, country=country.upper())
        if tenant.time_zone == NOT_CHOSEN:
            changes.set(tenant, time_zone=likely_zone(tenant.country, phone))
    if time_zone:
        changes.set(tenant, time_zone=time_zone)


def _check_with_meta(access_token: str, phone_number_id: str, waba_id: str) -> dict[str, Any]:
    step = _("The token was not accepted for this number.")
    try:
        meta = CloudApi(access_token)
        number = meta.number(phone_number_id)
        step = _("The WABA could not be subscribed.")
        meta.subscribe(waba_id)
    except MetaError as error:
        raise Refusal("meta_refused", f"{step} {error}", field="access_token") from None
    texts = {
        key: str(number.get(key) or "") for key in ("display_phone_number", "verified_name", "quality_rating")
    }
    limit = read_daily_limit(number.get("whatsapp_business_manager_messaging_limit"))
    return {**texts, "daily_limit": limit, "daily_limit_at": clock.whole_second(clock.now())}


def find_app(app_secret: str) -> MetaApp | None:
    def has_secret(app: MetaApp) -> bool:
        try:
            return hmac.compare_digest(app.secret.encode(), app_secret.encode())
        except UnreadableSecret:
            return False

    return next(filter(has_secret, MetaApp.objects.all()), None)


def _app_with_secret(app_secret: str, verify_token: str) -> MetaApp:
    app = find_app(app_secret) or MetaApp(encrypted_secret=encrypt(app_secret))
    app.encrypted_verify_token = encrypt(verify_token)
    app.save()
    return app

"""The health checks of `doctor` and the admin, with a fix for each problem. They change nothing."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal

import redis
from django.conf import settings
from django.utils.timesince import timesince
from django.utils.translation import gettext as _

from conversations import clock
from conversations.encryption import UnreadableSecret
from conversations.models import StoredWebhook, Template, WhatsAppAccount
from conversations.services.health import heartbeat
from conversations.services.numbers.alerts import pause_message
from conversations.whatsapp.client import CloudApi, MetaError

NO_WEBHOOK_WARNING_AFTER = timedelta(days=7)
MAX_WEBHOOK_DELAY = timedelta(minutes=2)

Level = Literal["ok", "warning", "problem"]
# A check's result: its level, what it found, and the fix if it needs one.
Verdict = tuple[Level, str] | tuple[Level, str, str]


@dataclass(frozen=True)
class Finding:
    subject: str
    level: Level
    text: str
    fix: str = ""


def callback_url(account: WhatsAppAccount) -> str:
    return (settings.PUBLIC_URL or "https://YOUR-HOST") + account.app.webhook_path


def check_installation() -> list[Finding]:
    return [
        Finding("Redis", *_redis()),
        Finding(_("Workers"), *_workers()),
        Finding(_("Public address"), *_public_address()),
        Finding(_("Email"), *_email()),
    ]


def check_number(account: WhatsAppAccount) -> list[Finding]:
    """This calls Meta, so call it outside any transaction."""
    findings = [Finding(_("Token"), *_check_with_meta(_token, account))]
    if findings[0].level == "ok":
        findings += [
            Finding(subject, *_check_with_meta(check, account))
            for subject, check in (
                (_("Number"), _registration),
                (_("Subscription"), _subscription),
                (_("Templates"), _templates),
            )
        ]
    return [*findings, Finding(_("Webhook"), *_webhook(account)), Finding(_("Queue"), *_sending(account))]


def _redis() -> Verdict:
    if not settings.REDIS_URL:
        return "ok", _("Not used: the worker runs inside the web process.")
    try:
        with redis.Redis.from_url(settings.REDIS_URL, socket_timeout=2, socket_connect_timeout=2) as server:
            server.ping()
    except redis.RedisError as error:
        fix = _("Start Redis, or correct REDIS_URL. Until then nothing is lost, but work starts later.")
        return "problem", _("It does not answer (%s).") % type(error).__name__, fix
    return "ok", _("It answers.")


def _workers() -> Verdict:
    start = _("Run `summit-notify %s`.") % ("worker" if settings.REDIS_URL else "serve")
    if not (count := heartbeat.live_workers()):
        return "problem", _("No worker is running, so no message is sent or received."), start
    oldest = StoredWebhook.objects.filter(not_before=None).order_by("id").values_list("received_at").first()
    if oldest and oldest[0] < clock.now() - MAX_WEBHOOK_DELAY:
        text = _("A webhook has been waiting for %s.") % timesince(oldest[0])
        return "problem", text, _("Read the workers' log for the cause.")
    return "ok", _("%d running.") % count


def _public_address() -> Verdict:
    if settings.PUBLIC_URL.startswith("https:"):
        return "ok", settings.PUBLIC_URL
    return "warning", _("Meta posts webhooks only to a public HTTPS address."), _("Set PUBLIC_URL to yours.")


def _email() -> Verdict:
    if settings.EMAIL_URL:
        return "ok", _("A mail server is set. `summit-notify sendtestemail ADDRESS` tries it.")
    return "warning", _("Nobody is emailed when a number pauses."), _("Set EMAIL_URL.")


def _check_with_meta(
    check: Callable[[CloudApi, WhatsAppAccount], Verdict], account: WhatsAppAccount
) -> Verdict:
    try:
        return check(CloudApi(account.access_token), account)
    except UnreadableSecret as error:
        return "problem", str(error), _("Or connect the number again.")
    except MetaError as error:
        if error.failure is None or error.failure.cause.code in (
            "no_answer",
            "meta_unavailable",
            "call_quota",
        ):
            return "problem", str(error), _("Check that this server reaches Meta, and try again.")
        fix = _(
            "Replace the token with one of a system user that has this WABA assigned, with the permissions "
            "whatsapp_business_messaging and whatsapp_business_management."
        )
        return "problem", str(error), fix


def _token(meta: CloudApi, account: WhatsAppAccount) -> Verdict:
    meta.number(account.phone_number_id)
    return "ok", _("Meta accepts it.")


def _registration(meta: CloudApi, account: WhatsAppAccount) -> Verdict:
    listed = _list_edge(meta, account, "phone_numbers", fields="id,status,quality_rating", limit="1000")
    number = next((item for item in listed if item.get("id") == account.phone_number_id), None)
    if number is None:
        text = _("It is not among the numbers of WABA %s.") % account.waba_id
        return "problem", text, _("Connect it again with the right WABA id.")
    text = _("Its status at Meta is %(status)s and its quality is %(quality)s.") % {
        "status": number.get("status"),
        "quality": number.get("quality_rating"),
    }
    if number.get("status") != "CONNECTED":
        return "problem", text, _("Open the number in WhatsApp Manager, and register it if it is pending.")
    if number.get("quality_rating") in ("YELLOW", "RED"):
        return "warning", text, _("Customers are blocking or reporting it. Send less marketing.")
    return "ok", text


def _subscription(meta: CloudApi, account: WhatsAppAccount) -> Verdict:
    apps = [
        item.get("whatsapp_business_api_data") or {} for item in _list_edge(meta, account, "subscribed_apps")
    ]
    if not apps:
        fix = _("Choose Subscribe again on the number's page in the admin, or run `connect` again.")
        return "problem", _("No app is subscribed to the WABA, so no message arrives."), fix
    return "ok", _("Subscribed apps: %s.") % ", ".join(str(app.get("name")) for app in apps)


def _templates(meta: CloudApi, account: WhatsAppAccount) -> Verdict:
    _list_edge(meta, account, "message_templates", fields="id", limit="1")  # This needs its own permission.
    ours = Template.objects.filter(tenant_id=account.tenant_id, waba_id=account.waba_id)
    approved = ours.filter(status=Template.APPROVED).count()
    if not approved:
        text = _("None is approved, so nothing can be sent outside the 24-hour window.")
        return "warning", text, _("Write one under Templates in the admin, or sync them.")
    if stopped := list(ours.filter(status__in=Template.STOPPED).order_by("name")[:5]):
        text = _("Meta has rejected or stopped: %s.") % ", ".join(map(str, stopped))
        return "warning", text, _("Open each under Templates in the admin to see why.")
    return "ok", _("%d approved.") % approved


def _list_edge(meta: CloudApi, account: WhatsAppAccount, edge: str, **query: str) -> list[dict[str, Any]]:
    return meta.call("GET", account.waba_id, edge, query=query).get("data") or []


def _webhook(account: WhatsAppAccount) -> Verdict:
    fix = _(
        "Write to the number from a phone. If nothing arrives, check in the app at Meta that the callback "
        "URL is %s, that the messages field is subscribed, and that the app secret is the one given here."
    ) % callback_url(account)
    if account.last_webhook_at is None:
        return "warning", _("None has arrived yet."), fix
    text = _("The last one arrived %s ago.") % _time_since(account.last_webhook_at)
    return (
        ("warning", text, fix)
        if account.last_webhook_at < clock.now() - NO_WEBHOOK_WARNING_AFTER
        else ("ok", text)
    )


def _sending(account: WhatsAppAccount) -> Verdict:
    if account.paused_at:
        return "problem", _("Paused for %s.") % _time_since(account.paused_at), pause_message(account)
    return "ok", _("Not paused.")


def _time_since(moment: datetime) -> str:
    return _("less than a minute") if clock.now() - moment < timedelta(minutes=1) else timesince(moment)

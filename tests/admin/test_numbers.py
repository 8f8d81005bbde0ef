from datetime import timedelta
from io import StringIO

import pytest
import time_machine
from django.core.management import CommandError, call_command

from conversations import clock
from conversations.models import MetaApp, WhatsAppAccount
from conversations.services.health import heartbeat
from conversations.services.health.checks import check_installation, check_number
from conversations.tasks import report_pause
from conversations.whatsapp.client import CloudApi
from tests.support.admin import admin_url, errors, trail
from tests.support.stack import free_port
from tests.support.world import run_due

NEW = {"phone_number_id": "200000000000777", "waba_id": "100000000000777", "access_token": "new-token"}


@pytest.fixture
def connect(world, admin, shop):
    world.meta.add_number(
        NEW["phone_number_id"], waba_id=NEW["waba_id"], access_token="new-token", app_secret="a"
    )
    return lambda **fields: admin.add(WhatsAppAccount, **{"tenant": shop.tenant.id, **NEW, **fields})


def faults(findings):
    return {finding.subject: finding.level for finding in findings if finding.level != "ok"}


def kill_token(shop):
    conversation = shop.write()
    shop.meta.add_number(shop.number, access_token="renewed")
    shop.reply(conversation)
    shop.world.work()
    shop.account.refresh_from_db()


def test_connecting_under_a_new_app(connect, shop):
    assert connect(app_secret="another-secret", verify_token="words").status_code == 302
    account = WhatsAppAccount.objects.get(phone_number_id=NEW["phone_number_id"])
    assert (account.tenant, account.app.secret, trail(account)) == (
        shop.tenant,
        "another-secret",
        ["connected"],
    )
    assert shop.tenant.templates.filter(waba_id=NEW["waba_id"]).exists()


def test_a_refused_token_is_not_stored_or_sent_back(connect, shop):
    answer = connect(app=shop.account.app_id, access_token="mistyped-token")
    assert "error 190" in errors(answer)["access_token"]
    assert "mistyped-token" not in answer.text
    assert WhatsAppAccount.objects.count() == 1


def test_an_app_that_others_share_is_joined_and_never_changed(connect, admin, shop, world):
    app = shop.account.app
    world.add_shop(app=app)
    assert "Other companies" in errors(connect(app_secret=app.secret, verify_token="mine now"))["app_secret"]
    assert admin.do(app, "change", verify_token="mine now").status_code == 403
    assert connect(app=app.id, verify_token="mine now").status_code == 302
    assert (MetaApp.objects.get().verify_token, app.accounts.count()) == ("verify-me", 3)


def test_another_tenants_number_cannot_be_taken(connect, shop, other_shop):
    theirs = other_shop.account
    ids = {"phone_number_id": theirs.phone_number_id, "waba_id": theirs.waba_id}
    assert errors(connect(app=shop.account.app_id, access_token=theirs.access_token, **ids))
    assert WhatsAppAccount.objects.get(id=theirs.id).app == theirs.app


def test_the_operator_replaces_an_apps_secret(operator, shop):
    operator.do(shop.account.app, "change", secret="reset-at-meta")
    app = MetaApp.objects.get()
    assert (app.secret, app.verify_token, trail(app)) == ("reset-at-meta", "verify-me", ["changed"])


def test_replacing_the_token_sends_what_waited(admin, shop):
    kill_token(shop)
    assert "no longer accepts" in admin.get("/admin/").text
    assert faults(check_number(shop.account)) == {"Token": "problem", "Queue": "problem"}
    assert "access_token" in errors(admin.do(shop.account, "token", access_token="still wrong"))
    admin.do(shop.account, "token", access_token="renewed")
    shop.world.work()
    assert (len(shop.delivered()), trail(shop.account)) == (1, ["token_replaced"])


def test_resuming_by_hand(admin, shop):
    shop.meta.add_fault("error", code=131042)
    shop.reply(shop.write())
    shop.world.work()
    assert "payment problem" in admin.read(shop.account)
    admin.do(shop.account, "resume")
    assert WhatsAppAccount.objects.get().paused_at is None


def test_a_pause_emails_its_admins_and_the_operator_once(shop, other_shop, operator, mailoutbox):
    admin = shop.add_staff("admin", language="es").user
    shop.add_staff("supervisor"), shop.add_staff("admin", is_active=False), other_shop.add_staff("admin")
    kill_token(shop)
    assert run_due(report_pause)
    with time_machine.travel(clock.now() + timedelta(hours=1)):
        assert not run_due(report_pause)
    bodies = {message.to[0]: message.body for message in mailoutbox}
    assert len(mailoutbox) == 2
    assert "no longer accepts" in bodies[operator.user.email]
    assert "en pausa" in bodies[admin.email]
    assert admin_url(WhatsAppAccount, "change", shop.account) in bodies[admin.email]


def test_the_email_is_tried_again_when_the_mail_server_is_down(admin, shop, settings, mailoutbox):
    working = settings.EMAIL_BACKEND
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", free_port()
    kill_token(shop)
    assert run_due(report_pause)
    assert not run_due(report_pause)
    settings.EMAIL_BACKEND = working
    with time_machine.travel(clock.now() + timedelta(minutes=1)):
        run_due(report_pause)
    assert [message.to for message in mailoutbox] == [[admin.user.email]]


def test_the_checks_name_each_fault(admin, shop):
    account = shop.account
    CloudApi(account.access_token).call("DELETE", account.waba_id, "subscribed_apps")
    shop.set_templates()
    assert faults(check_number(account)) == {
        "Subscription": "problem",
        "Templates": "warning",
        "Webhook": "warning",
    }
    admin.do(account, "subscribe")
    shop.write()
    account.refresh_from_db()
    assert faults(check_number(account)) == {"Templates": "warning"}


def test_a_number_under_the_wrong_waba_is_noticed(shop, other_shop):
    shop.meta.add_number(other_shop.number, access_token=shop.account.access_token)
    shop.account.waba_id = other_shop.account.waba_id
    assert faults(check_number(shop.account))["Number"] == "problem"


def test_an_outage_is_not_blamed_on_the_token(shop, settings):
    settings.WHATSAPP_GRAPH_URL = f"http://127.0.0.1:{free_port()}/v26.0"
    assert "reaches Meta" in check_number(shop.account)[0].fix


def test_a_silent_worker_and_a_dead_redis_are_problems(db, settings):
    settings.REDIS_URL = f"redis://127.0.0.1:{free_port()}"
    heartbeat.beat()
    found = faults(check_installation())
    assert (found["Redis"], found.get("Workers")) == ("problem", None)
    with time_machine.travel(clock.now() + timedelta(seconds=31)):
        assert faults(check_installation())["Workers"] == "problem"


def test_doctor_fails_only_on_a_problem(shop):
    CloudApi(shop.account.access_token).subscribe(shop.account.waba_id)
    heartbeat.beat()
    call_command("doctor", stdout=(healthy := StringIO()))
    assert healthy.getvalue().endswith("No problem found.\n")
    kill_token(shop)
    with pytest.raises(CommandError, match="2 to fix"):
        call_command("doctor", stdout=(sick := StringIO()))
    assert "Fix: Replace the token" in sick.getvalue()
    assert shop.account.access_token not in sick.getvalue()

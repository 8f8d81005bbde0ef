from conversations.models import Event, Label
from conversations.panel import idle_polls
from conversations.services.inbox.updates import latest_sequence
from tests.support.admin import AdminClient, admin_url


def test_only_the_same_browsers_same_idle_poll_takes_the_short_way(
    world, shop, desk, django_assert_num_queries
):
    shop.write()
    world.work()
    answer = desk.poll(latest_sequence(shop.tenant.id))
    asked = answer.wsgi_request.META
    assert answer.status_code == 204 and asked["PATH_INFO"].startswith(idle_polls.PATH)
    with django_assert_num_queries(1):
        assert idle_polls.is_still_idle(asked)
    assert not idle_polls.is_still_idle({**asked, "HTTP_COOKIE": ""})
    assert not idle_polls.is_still_idle({**asked, "PATH_INFO": "/live/another/"})
    shop.write("¿Hola?")
    world.work()
    assert not idle_polls.is_still_idle(asked)


def test_an_open_thread_hears_of_what_an_admin_changes(world, shop, desk, colleague):
    conversation, admin = shop.write(), AdminClient(shop.add_staff("admin").user)
    desk.do(conversation, "assign", to=colleague.user.pk)
    label = Label.objects.create(tenant=shop.tenant, name="VIP")
    for change in (
        lambda: admin.do(label, "change", name="Mayorista"),
        lambda: admin.do(label, "delete", post="yes"),
        lambda: admin.do(colleague.user.memberships.get(), "delete", post="yes"),
    ):
        world.work()
        seen = latest_sequence(shop.tenant.id)
        assert change().status_code == 302
        world.work()
        assert desk.poll(seen, open=conversation.id).json()["thread"] is True


def test_deleting_many_rows_redraws_open_inboxes_once(shop):
    labels = [Label.objects.create(tenant=shop.tenant, name=name).id for name in "abc"]
    chosen = {"action": "delete_selected", "post": "yes", "_selected_action": labels}
    AdminClient(shop.add_staff("admin").user).post(admin_url(Label), chosen)
    assert (Label.objects.count(), Event.objects.filter(type=Event.CHANGED).count()) == (0, 1)


def test_trust_in_a_browser_runs_out(shop, desk, monkeypatch):
    assert idle_polls.is_still_idle(desk.poll(0).wsgi_request.META)
    monkeypatch.setattr(idle_polls, "TRUSTED_SECONDS", (0, 0))
    monkeypatch.setattr(idle_polls, "_trusted", {})
    assert not idle_polls.is_still_idle(desk.poll(0).wsgi_request.META)

from django.urls import reverse

from conversations.panel import idle_polls
from conversations.services.updates import latest_sequence


def test_only_the_same_browsers_same_idle_poll_takes_the_short_way(
    world, shop, desk, django_assert_num_queries
):
    shop.write()
    world.work()
    answer = desk.poll(latest_sequence(shop.tenant.id))
    asked = answer.wsgi_request.META
    assert (answer.status_code, reverse("panel:live")) == (204, idle_polls.PATH)
    with django_assert_num_queries(1):
        assert idle_polls.is_still_idle(asked)
    assert not idle_polls.is_still_idle({**asked, "HTTP_COOKIE": ""})
    shop.write("¿Hola?")
    world.work()
    assert not idle_polls.is_still_idle(asked)

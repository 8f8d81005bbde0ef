"""An icon is loaded when it is drawn, so a wrong name would break a page only in some rare state."""

import re
from pathlib import Path

import pytest
from django.conf import settings

from conversations.models import Notification
from conversations.models.notifications import Status
from conversations.panel import wording
from conversations.panel.tags import icon


def test_every_icon_that_is_named_exists():
    pages = [page for folder in settings.TEMPLATES[0]["DIRS"] for page in Path(folder).rglob("*.html")]
    names = {name for page in pages for name in re.findall(r'{% icon "(.+?)"', page.read_text())}
    assert len(names) > 40
    for name in names | {wording.kind_icon(kind) for kind in wording._KINDS}:
        assert "<svg" in icon(name)


@pytest.mark.parametrize("status", Status.values)
def test_a_thread_opens_with_a_message_in_each_status(shop, desk, status):
    conversation = shop.write()
    desk.send(conversation, text="Ya sale")
    Notification.objects.update(status=status, queued=status == Status.PENDING)
    assert f"is-{status}" in desk.pane(conversation).text

from datetime import timedelta

import pytest

from conversations import clock
from conversations.models import MediaFile
from conversations.whatsapp.client import is_media_url

PDF = b"%PDF-1.4 " + bytes(range(256)) * 2000


def send_pdf(shop):
    media = shop.meta.add_media(PDF, "application/pdf")
    return shop.write(message={"type": "document", "document": {**media, "filename": "../factura.pdf"}})


def test_a_file_outlives_metas_copy(world, shop):
    conversation = send_pdf(shop)
    world.work()
    world.meta.reset()
    copy = MediaFile.objects.get()
    assert (copy.file.read(), copy.size) == (PDF, len(PDF))
    assert "factura" not in copy.file.name
    assert shop.history(conversation)[0]["payload"]["download_path"].endswith("/media")


@pytest.mark.parametrize("fault", ["media_error", "media_corrupt", "media_expired"])
def test_a_failed_or_damaged_copy_is_retried(world, shop, fault, time_machine):
    world.meta.add_fault(fault)
    send_pdf(shop)
    world.work()
    copy = MediaFile.objects.get()
    assert not copy.file and copy.copy_tries == 1
    time_machine.move_to(clock.now() + timedelta(seconds=2))
    world.work()
    assert MediaFile.objects.get().file.read() == PDF


@pytest.mark.parametrize(
    ("url", "allowed"),
    [
        ("https://lookaside.fbsbx.com/a?b", True),
        ("http://127.0.0.1:7/media/1", True),
        ("http://127.0.0.1:8/media/1", False),
        ("http://lookaside.fbsbx.com/a", False),
        ("https://lookaside.fbsbx.com:8443/a", False),
        ("https://notfbsbx.com/a", False),
        ("https://lookaside.fbsbx.com.example.org/a", False),
        ("https://lookaside.fbsbx.com@example.org/a", False),
        ("https://example.org\\@lookaside.fbsbx.com/a", False),
        ("None", False),
    ],
)
def test_where_the_token_may_go(settings, url, allowed):
    settings.WHATSAPP_GRAPH_URL = "http://127.0.0.1:7/v26.0"
    assert is_media_url(url) is allowed

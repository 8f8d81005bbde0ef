import pytest

from tests.support.campaigns import draft
from tests.support.world import ANA


@pytest.fixture
def things(api, shop, world, settings):
    """The ids of one thing of each kind, by the first part of their path. No event is ever posted."""
    settings.ALLOW_PRIVATE_ENDPOINTS = True
    conversation = shop.write()
    media_id = api.upload(conversation, b"%PDF-1.7")["media_id"]
    message = api.reply(conversation, message_type="document", media_id=media_id)["notification_id"]
    endpoint = api.post("/event-endpoints", 201, url=world.inbox.url)
    notification = api.post("/notifications", to=ANA, template="seguimiento", parameters=["Ana"])
    shop.meta.add_fault("error", code=131026, count=2)
    world.work()
    return {
        "whatsapp-conversations": str(conversation.id),
        "message_id": message,
        "notifications": notification["notification_id"],
        "event-endpoints": endpoint["id"],
        "campaigns": str(draft(shop, b"nombre;celular\nAna;0990000001\n").id),
    }

import html
import re
from pathlib import Path

from conversations.models import Conversation, Notification
from summit_notify import demo
from tests.support.panel import PanelClient

FILES = Path(demo.__file__).parent / "files"
HOSTILE = '<img src=x onerror="alert(1)"><b>hola</b> ' + "W" * 150 + " 👩‍👩‍👧"
MEDIA = {"image": ("torn-bag.jpg", "image/jpeg"), "audio": ("voice-note.ogg", "audio/ogg; codecs=opus")}


def phone(number):
    return f"+59399100{number:04}"


def media(shop, kind):
    """A customer's message with a file, in Meta's form."""
    name, mime_type = MEDIA[kind]
    return {"type": kind, kind: {"id": shop.meta.add_media((FILES / name).read_bytes(), mime_type)["id"]}}


def words_of(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", markup)).split())


class Desk:
    """Someone of the staff, asking as the inbox's scripts do."""

    def __init__(self, shop, actor):
        self.actor, self.user = actor, actor.user
        self.company = shop.tenant.slug
        self.client = PanelClient(shop.tenant, self.user, headers={"HX-Request": "true"})

    def listed(self, **selection):
        ids = [row.id for row in self.client.get("/inbox/list/", selection).context["rows"]]
        return list(map(Conversation.objects.in_bulk(ids).get, ids))

    def counts(self, **selection):
        views = self.client.get("/inbox/list/", selection).context["views"]
        return {view["key"]: view["count"] for view in views if view["count"]}

    def pane(self, conversation):
        return self.client.get(f"/c/{conversation.id}/pane/")

    def reads(self, conversation):
        return words_of(self.pane(conversation).text)

    def post(self, conversation, action, **fields):
        return self.client.post(f"/c/{conversation.id}/{action}/", fields)

    def do(self, conversation, action, **fields):
        answer = self.post(conversation, action, **fields)
        assert answer.status_code == 204, answer.text
        conversation.refresh_from_db()

    def send(self, conversation, **fields):
        self.do(conversation, "send", **fields)
        return Notification.objects.filter(conversation=conversation).latest("position")

    def poll(self, after, **fields):
        return self.client.get(f"/live/{self.company}/", {"after": after, **fields})

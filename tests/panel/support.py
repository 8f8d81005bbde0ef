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


def queue(shop, *names):
    """Customers who wait, the first for longest."""
    return [shop.write(phone=phone(n), name=name, hours_ago=9 - n) for n, name in enumerate(names)]


def media(shop, kind):
    """A customer's message with a file, in Meta's form."""
    name, mime_type = MEDIA[kind]
    return {"type": kind, kind: {"id": shop.meta.add_media((FILES / name).read_bytes(), mime_type)["id"]}}


def words_of(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", markup)).split())


def filled(template, *values):
    return {"template": template.id} | {f"value-{template.id}-{n}": v for n, v in enumerate(values, start=1)}


def hidden_fields(markup):
    fields = {}
    for name, value in re.findall(r'type="hidden" name="(\w+)" value="(.*?)"', markup):
        fields.setdefault(name, []).append(value)
    return fields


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
        """From a page that is up to date, unless `seen` says otherwise."""
        seen = Conversation.objects.get(id=conversation.id).last_position
        return self.client.post(f"/c/{conversation.id}/{action}/", {"seen": seen, **fields})

    def dialog(self, conversation, action, **fields):
        return self.post(conversation, action, **fields).json()["dialog"]

    def template_fields(self, conversation, template, *values):
        """What the template dialog posts once it has shown these."""
        fields = filled(template, *values)
        return fields | hidden_fields(self.dialog(conversation, "choose-template", **fields))

    def do(self, conversation, action, **fields):
        answer = self.post(conversation, action, **fields)
        assert answer.status_code == 200 and "dialog" not in answer.json(), answer.text
        conversation.refresh_from_db()

    def send(self, conversation, **fields):
        self.do(conversation, "send", **fields)
        return Notification.objects.filter(conversation=conversation).latest("position")

    def poll(self, after, **fields):
        return self.client.get(f"/live/{self.company}/", {"after": after, **fields})

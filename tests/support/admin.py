import re
from html.parser import HTMLParser

from django.test import Client
from django.urls import reverse

from conversations.models import AuditEntry


def admin_url(model, page="changelist", row=None):
    name = f"admin:conversations_{model._meta.model_name}_{page}"
    return reverse(name, args=[getattr(row, "pk", row)] if row else [])


class Tab(HTMLParser):
    """What a browser would post from the page's own form."""

    def __init__(self, client, url, answer):
        super().__init__()
        self.client, self.url, self.answer, self.values, self._open = client, url, answer, {}, None
        self.feed("" if answer.streaming else answer.text.partition("<main")[2])

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        name = None if "disabled" in attrs else attrs.get("name")
        if tag in ("select", "textarea"):
            self._open = name and (tag, name)
        elif tag == "option" and self._open:
            if "selected" in attrs or self._open[1] not in self.values:
                self.values[self._open[1]] = [attrs["value"]]
        elif tag == "input" and name and attrs["type"] != "file":
            is_box = attrs["type"] == "checkbox"
            if not is_box or "checked" in attrs:
                self.values.setdefault(name, []).append(attrs.get("value", "on" if is_box else ""))

    def handle_data(self, data):
        if self._open and self._open[0] == "textarea":
            self.values[self._open[1]] = [re.sub(r"\r?\n", "\r\n", data.removeprefix("\n"))]

    def handle_endtag(self, tag):
        if tag in ("select", "textarea"):
            self._open = None

    def send(self, **typed):
        """The tab that follows. This one can be sent again, as a reload does."""
        return Tab(self.client, self.url, self.client.post(self.url, {**self.values, **typed}))

    @property
    def is_refused_as_stale(self):
        return bool(self.values) and "changed after you opened the page" in self.answer.text


class AdminClient(Client):
    def __init__(self, user):
        super().__init__()
        self.user = user
        self.force_login(user)

    def read(self, row, page="change"):
        answer = self.get(admin_url(type(row), page, row))
        assert answer.status_code == 200
        return answer.text

    def open(self, row, page="change"):
        """The form of a row's page, or of a model's "add" page, as a browser tab holds it."""
        url = admin_url(row, "add") if isinstance(row, type) else admin_url(type(row), page, row)
        return Tab(self, url, self.get(url))

    def add(self, model, **fields):
        return self.post(admin_url(model, "add"), fields)

    def do(self, row, page, **fields):
        return self.post(admin_url(type(row), page, row), fields)


def errors(answer):
    assert answer.status_code == 200
    form = answer.context["adminform"].form if "adminform" in answer.context else answer.context["form"]
    return {name: " ".join(words) for name, words in form.errors.items()}


def trail(row):
    entries = AuditEntry.objects.filter(target_type=row._meta.model_name, target_id=row.pk).order_by("id")
    return [entry.action for entry in entries]

from django.test import Client
from django.urls import reverse

from conversations.models import AuditEntry


def admin_url(model, page="changelist", row=None):
    name = f"admin:conversations_{model._meta.model_name}_{page}"
    return reverse(name, args=[getattr(row, "pk", row)] if row else [])


class AdminClient(Client):
    def __init__(self, user):
        super().__init__()
        self.user = user
        self.force_login(user)

    def read(self, row, page="change"):
        answer = self.get(admin_url(type(row), page, row))
        assert answer.status_code == 200
        return answer.text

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

"""The JSON API as a back end calls it."""

import json

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client


class Api:
    def __init__(self, key):
        self.client = Client(headers={"Authorization": f"Bearer {key}"}, enforce_csrf_checks=True)

    def call(self, method, path, body=None, **headers):
        data = body if isinstance(body, bytes) else b"" if body is None else json.dumps(body, default=str)
        return self.client.generic(method, "/api/v1" + path, data, "application/json", headers=headers)

    def get(self, path, status=200, /, **query):
        return checked(self.client.get("/api/v1" + path, query), status)

    def post(self, path, status=202, key=None, **body):
        return checked(self.call("POST", path, body, **({"Idempotency-Key": key} if key else {})), status)

    def upload(self, conversation, data, name="file", content_type="application/octet-stream", status=201):
        path = f"/api/v1/whatsapp-conversations/{conversation.id}/media-upload"
        return checked(self.client.post(path, {"file": SimpleUploadedFile(name, data, content_type)}), status)

    def reply(self, conversation, status=202, **body):
        return self.post(f"/whatsapp-conversations/{conversation.id}/reply", status, **body)


def checked(response, status):
    """The answer, or for a failure its `error`."""
    assert response.status_code == status, response.content
    return response.json()["error"] if status >= 400 else response.json()

"""Walks every route of the OpenAPI document, which a test here holds equal to the URLs."""

import re
from uuid import uuid4

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import resolve

from conversations.api import reference, urls
from conversations.api.access import MANAGE, STAFF_ACTION
from conversations.models.api_keys import SCOPES, TOOL_SCOPES
from conversations.services.auth.api_keys import issue_key, revoke_key
from conversations.services.common.actors import Actor
from conversations.services.common.refusals import Forbidden
from conversations.services.inbox import listing
from tests.support.api import Api, checked

# The first pattern that matches names the scopes, any of which admits a key, and the tool.
RULES = [
    (r"GET /whatsapp-conversations$", "read", "list_conversations"),
    (r"GET /whatsapp-conversations/{id}$", "read", "get_conversation"),
    (r"GET /(whatsapp-conversations/{id}/messages|events)", "read", "get_conversation_messages"),
    (r"POST .*/(reply|media-upload)$", "reply", "reply_to_conversation"),
    (r"POST /event-endpoints", "manage", "get_conversation_messages"),
    (r"POST /whatsapp-conversations|\w+ /event-endpoints", "manage", None),
    (r"GET /whatsapp-accounts", "read notify manage", None),
    (r"GET /reports", "read", None),
    (r"GET /(notifications|whatsapp-templates|campaigns)", "read notify", None),
    (r"\w+ /(notifications|campaigns)", "notify", None),
]
BODIES = {
    "/reply": {"text": "Hola"},
    "/campaigns/{id}/test": {"to": "0990000001"},
    "/campaigns/{id}/resend": {"status": "failed"},
}


def operations():
    paths = reference.document()["paths"]
    return [(method.upper(), path.removeprefix("/api/v1")) for path in paths for method in paths[path]]


def call(api, method, path, ids):
    filled = path.format(id=ids.get(path.split("/")[1]), message_id=ids["message_id"])
    if path.endswith("media-upload"):
        return api.client.post("/api/v1" + filled, {"file": SimpleUploadedFile("a.pdf", b"%PDF-1.7")})
    if path.endswith("/rows"):
        filled += "?status=failed"
    return api.call(method, filled, next((body for end, body in BODIES.items() if path.endswith(end)), None))


def key_with(shop, **limits):
    return Api(issue_key(shop.tenant, name="limited", **limits)[1])


def test_the_document_has_every_route():
    views = [route.callback.cls for route in urls.routes if route not in reference.routes]
    documented = [resolve("/api/v1" + path).func.cls for _, path in operations()]
    assert len(documented) == sum(len(view.needs) for view in views)
    assert set(documented) == set(views)


def test_every_route_needs_a_live_key(api, shop, things):
    revoke_key(shop.api_key)
    signed_in = Api("")
    signed_in.client.force_login(shop.add_staff("admin").user)
    for operation in operations():
        for caller in (api, signed_in):
            assert checked(call(caller, *operation, things), 401)["code"] == "unauthorized"


def test_every_route_needs_its_scope_and_tool(shop, things):
    with_scope = {scope: key_with(shop, scopes=[scope]) for scope in SCOPES}
    without_tool = {tool: key_with(shop, tools=list(set(TOOL_SCOPES) - {tool})) for tool in TOOL_SCOPES}
    for method, path in sorted(operations(), key=lambda operation: operation[0] == "DELETE"):
        scopes, tool = next(rule[1:] for rule in RULES if re.match(rule[0], f"{method} {path}"))
        for scope, caller in with_scope.items():
            status = call(caller, method, path, things).status_code
            assert status < 500 and (status != 403) == (scope in scopes), (method, path, scope)
        if tool:
            assert tool in checked(call(without_tool[tool], method, path, things), 403)["message"]


def test_another_tenants_id_is_one_that_does_not_exist(api, shop, other_shop, things):
    stranger, unknown = Api(other_shop.key), {name: uuid4() for name in things}
    for method, path in sorted(operations(), key=lambda operation: operation[0] == "DELETE"):
        theirs = call(stranger, method, path, things)
        if "{" in path:
            assert checked(theirs, 404) == checked(call(stranger, method, path, unknown), 404)
            assert call(api, method, path, things).status_code != 404, path
        else:
            ours = [*things.values(), str(shop.account.id), str(shop.template().id)]
            assert not [value for value in ours if value in theirs.text]
    own_chat = things | {"whatsapp-conversations": other_shop.write().id}
    checked(call(stranger, "GET", "/whatsapp-conversations/{id}/messages/{message_id}/media", own_chat), 404)
    stranger.get("/notifications", 404, conversation_id=things["whatsapp-conversations"])
    stranger.get("/whatsapp-templates", 404, whatsapp_account_id=shop.account.id)


def test_only_a_key_that_may_reply_resends_a_reply(shop, things):
    path = f"/notifications/{things['message_id']}/resend"
    key_with(shop, scopes=["notify"]).post(path, 403)
    key_with(shop, scopes=["reply"]).post(path)


def test_a_user_is_judged_by_their_role_in_that_tenant(shop, other_shop):
    admin = shop.add_staff("admin")
    MANAGE.check(admin)
    STAFF_ACTION.check(shop.add_staff())
    for need, actor in (
        (MANAGE, shop.add_staff("supervisor")),
        (STAFF_ACTION, Actor(other_shop.tenant.id, user=admin.user)),
    ):
        with pytest.raises(Forbidden):
            need.check(actor)


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "words"),
    [
        ("POST", "/notifications", b"{", 400, "not valid JSON"),
        ("POST", "/notifications", b"\xff\xfe\xfd", 400, "not valid JSON"),
        ("POST", "/notifications", b"[]", 400, "JSON object"),
        ("POST", "/notifications", b"[" * 100_000, 400, "32 levels"),
        ("POST", "/notifications", b" " * (4 * 1024**2 + 1), 413, "4 MB"),
        ("GET", "/notifications/17", None, 400, "UUID"),
        ("GET", "/notifications?" + "a=1&" * 2000, None, 400, "cannot be read"),
        ("PUT", "/notifications", None, 405, "PUT"),
        ("POST", "/nothing", None, 404, "/api/v1/docs"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_bad_request_is_told_its_fault(api, method, path, body, status, words):
    assert words in checked(api.call(method, path, body), status)["message"]


def test_an_internal_fault_gives_only_a_reference(shop, monkeypatch, caplog):
    monkeypatch.setattr(listing, "list_conversations", lambda *_: 1 / 0)
    answer = Client().get("/api/v1/whatsapp-conversations", headers={"X-API-Key": shop.key})
    words = checked(answer, 500)["message"]
    assert words.split()[-1] in caplog.text and "division" not in words

"""Graph's paths. A bare id may name a number, an account, a file or a template."""

from aiohttp import web

from conversations.sandbox import catalog
from conversations.sandbox.errors import no_such_object
from conversations.sandbox.graph import accounts, media, sends, templates, uploads
from conversations.sandbox.graph.access import authorize
from conversations.sandbox.web import STATE

VERSION = r"/{version:v\d+\.\d+}"
NODE = VERSION + "/{id}"
UPLOAD = VERSION + "/{id:upload:[^/]+}"


async def node(request: web.Request) -> web.Response:
    state, object_id, method = request.app[STATE], request.match_info["id"], request.method
    if method == "GET" and object_id in state.numbers:
        return accounts.describe_number(request)
    if method == "GET" and object_id in state.wabas:
        return accounts.describe_waba(request)
    if method != "POST" and (file := state.media.get(object_id)):
        return media.describe(request, file) if method == "GET" else media.delete(request, file)
    if method != "DELETE" and (found := catalog.find(state, object_id)):
        return (
            templates.describe(request, *found) if method == "GET" else await templates.edit(request, *found)
        )
    authorize(request, object_id, state.numbers.values())
    raise no_such_object(object_id)


async def unsupported(request: web.Request) -> web.Response:
    raise no_such_object(request.match_info["rest"])


ROUTES = [
    web.post(NODE + "/messages", sends.post_message),
    web.post(NODE + "/media", media.upload),
    web.get(media.DOWNLOAD_PATH, media.download),
    web.get(NODE + "/message_templates", templates.listing),
    web.post(NODE + "/message_templates", templates.create),
    web.delete(NODE + "/message_templates", templates.delete),
    web.post(NODE + "/uploads", uploads.start),
    web.get(UPLOAD, uploads.progress),
    web.post(UPLOAD, uploads.append),
    web.get(NODE + "/phone_numbers", accounts.phone_numbers),
    web.get(NODE + "/subscribed_apps", accounts.subscribed_apps),
    web.post(NODE + "/subscribed_apps", accounts.change_subscription),
    web.delete(NODE + "/subscribed_apps", accounts.change_subscription),
    web.get(NODE, node, allow_head=False),
    web.post(NODE, node),
    web.delete(NODE, node),
    web.route("*", VERSION + "/{rest:.*}", unsupported),
]

from collections.abc import Callable
from functools import partial
from uuid import UUID

from django.http import HttpResponse, HttpResponseBase
from rest_framework.request import Request

from conversations import clock
from conversations.api import access
from conversations.api.base import ApiView, route
from conversations.api.errors import json_response
from conversations.models import Conversation
from conversations.services import consent, downloads, history, listing, replies, shapes, uploads, voice
from conversations.services.actors import Actor


class Conversations(ApiView):
    needs = {"GET": access.Need(("read",), "list_conversations")}

    def get(self, request: Request) -> HttpResponse:
        return json_response(listing.list_conversations(self.actor, self.query()))


class OneConversation(ApiView):
    needs = {"GET": access.Need(("read",), "get_conversation")}

    def get(self, request: Request, id: UUID) -> HttpResponse:
        return json_response(listing.describe_conversation(self.actor, id))


class Messages(ApiView):
    needs = {"GET": access.READ_MESSAGES}

    def get(self, request: Request, id: UUID) -> HttpResponse:
        return json_response(history.list_messages(self.actor, id, self.query()))


class Reply(ApiView):
    needs = {"POST": access.REPLY}

    def post(self, request: Request, id: UUID) -> HttpResponse:
        return json_response(replies.reply(self.actor, id, self.body()), 202)


class MediaUpload(ApiView):
    needs = {"POST": access.REPLY}

    def post(self, request: Request, id: UUID) -> HttpResponse:
        return json_response(shapes.upload_json(uploads.upload_media(self.actor, id, self.file())), 201)


class MediaDownload(ApiView):
    needs = {"GET": access.READ_MESSAGES}

    def get(self, request: Request, id: UUID, message_id: UUID) -> HttpResponseBase:
        return downloads.media_response(request._request, self.actor, id, message_id)


def _action(act: Callable[[Actor, UUID], Conversation]) -> type[ApiView]:
    class Action(ApiView):
        needs = {"POST": access.STAFF_ACTION}

        def post(self, request: Request, id: UUID) -> HttpResponse:
            return json_response(shapes.conversation_json(act(self.actor, id), clock.now()))

    return Action


_ONE = "whatsapp-conversations/{id}"
routes = [
    route("whatsapp-conversations", Conversations),
    route(_ONE, OneConversation),
    route(_ONE + "/messages", Messages),
    route(_ONE + "/reply", Reply),
    route(_ONE + "/media-upload", MediaUpload),
    route(_ONE + "/messages/{message_id}/media", MediaDownload),
    route(_ONE + "/take-over", _action(voice.take_over)),
    route(_ONE + "/hand-back", _action(voice.hand_back)),
    route(_ONE + "/resolve", _action(voice.resolve)),
    route(_ONE + "/opt-out", _action(partial(consent.set_opt_out, opted_out=True))),
    route(_ONE + "/opt-in", _action(partial(consent.set_opt_out, opted_out=False))),
]

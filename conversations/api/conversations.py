from collections.abc import Callable
from functools import partial
from uuid import UUID

from django.http import HttpResponse, HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiResponse
from rest_framework.request import Request

from conversations import clock
from conversations.api import access
from conversations.api.base import ApiView, route
from conversations.api.errors import json_response
from conversations.api.openapi import documented
from conversations.api.schemas import conversations as schemas
from conversations.api.schemas.common import Failure
from conversations.models import Conversation
from conversations.services.common import representations
from conversations.services.common.actors import Actor
from conversations.services.inbox import actions, listing
from conversations.services.media import downloads, uploads
from conversations.services.sending import replies
from conversations.services.threads import history


class Conversations(ApiView):
    needs = {"GET": access.Need(("read",), "list_conversations")}

    @documented("List conversations", schemas.ConversationPage, query=schemas.ConversationQuery)
    def get(self, request: Request) -> HttpResponse:
        return json_response(listing.list_conversations(self.actor, self.query()))


class OneConversation(ApiView):
    needs = {"GET": access.Need(("read",), "get_conversation")}

    @documented("Get a conversation", schemas.ConversationDetail)
    def get(self, request: Request, id: UUID) -> HttpResponse:
        return json_response(listing.describe_conversation(self.actor, id))


class Messages(ApiView):
    needs = {"GET": access.READ_MESSAGES}

    @documented("List messages", schemas.MessagePage, query=schemas.MessageQuery)
    def get(self, request: Request, id: UUID) -> HttpResponse:
        return json_response(history.list_messages(self.actor, id, self.query()))


class Reply(ApiView):
    needs = {"POST": access.REPLY}

    @documented("Reply", schemas.AcceptedReply, 202, body=schemas.NewReply, idempotent=True)
    def post(self, request: Request, id: UUID) -> HttpResponse:
        return json_response(replies.reply(self.actor, id, self.body()), 202)


class MediaUpload(ApiView):
    needs = {"POST": access.REPLY}

    @documented(
        "Upload media",
        schemas.Upload,
        201,
        body={"multipart/form-data": schemas.NewUpload},
        also={502: OpenApiResponse(Failure, "Meta did not take the file.")},
    )
    def post(self, request: Request, id: UUID) -> HttpResponse:
        return json_response(
            representations.upload_json(uploads.upload_media(self.actor, id, self.file())), 201
        )


class MediaDownload(ApiView):
    needs = {"GET": access.READ_MESSAGES}

    @documented(
        "Download media",
        None,
        also={(200, "*/*"): OpenApiTypes.BINARY, (206, "*/*"): OpenApiTypes.BINARY, 416: None},
    )
    def get(self, request: Request, id: UUID, message_id: UUID) -> HttpResponseBase:
        return downloads.media_response(request._request, self.actor, id, message_id)


class Resolve(ApiView):
    needs = {"POST": access.STAFF_ACTION}

    @documented("Resolve", schemas.Conversation, body=schemas.Resolution)
    def post(self, request: Request, id: UUID) -> HttpResponse:
        conversation = actions.resolve(self.actor, id, last_message_id=self.body().uuid("last_message_id"))
        return json_response(representations.conversation_json(conversation, clock.now()))


def _action(summary: str, act: Callable[[Actor, UUID], Conversation]) -> type[ApiView]:
    class Action(ApiView):
        needs = {"POST": access.STAFF_ACTION}

        @documented(summary, schemas.Conversation)
        def post(self, request: Request, id: UUID) -> HttpResponse:
            return json_response(representations.conversation_json(act(self.actor, id), clock.now()))

    return Action


_ONE = "whatsapp-conversations/{id}"
routes = [
    route("whatsapp-conversations", Conversations),
    route(_ONE, OneConversation),
    route(_ONE + "/messages", Messages),
    route(_ONE + "/reply", Reply),
    route(_ONE + "/media-upload", MediaUpload),
    route(_ONE + "/messages/{message_id}/media", MediaDownload),
    route(_ONE + "/take-over", _action("Take over", actions.take_over)),
    route(_ONE + "/hand-back", _action("Hand back", actions.hand_back)),
    route(_ONE + "/resolve", Resolve),
    route(_ONE + "/reopen", _action("Reopen", actions.reopen)),
    route(_ONE + "/opt-out", _action("Opt out", partial(actions.set_opt_out, opted_out=True))),
    route(_ONE + "/opt-in", _action("Opt in", partial(actions.set_opt_out, opted_out=False))),
]

"""The API of conversations, their messages and their files."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from uuid import UUID

from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes

from conversations import clock
from conversations.api import access
from conversations.api.base import ApiView, route
from conversations.api.operations import operation
from conversations.file_responses import media_response
from conversations.models import Conversation
from conversations.services.common.actors import Actor
from conversations.services.common.inputs import Input
from conversations.services.common.representations import (
    ConversationJson,
    conversation_json,
)
from conversations.services.inbox import actions, listing
from conversations.services.media import downloads, uploads
from conversations.services.sending import replies
from conversations.services.sending.reply_fields import AcceptedReply, NewReply
from conversations.services.threads import history


class Conversations(ApiView):
    needs = {"GET": access.Need(("read",), "list_conversations")}

    @operation("List conversations")
    def get(self, query: listing.ConversationQuery) -> listing.ConversationPage:
        return listing.list_conversations(self.actor, query)


class OneConversation(ApiView):
    needs = {"GET": access.Need(("read",), "get_conversation")}

    @operation("Get a conversation")
    def get(self, id: UUID) -> listing.ConversationDetail:
        return listing.describe_conversation(self.actor, id)


class Messages(ApiView):
    needs = {"GET": access.READ_MESSAGES}

    @operation("List messages")
    def get(self, id: UUID, query: history.MessageQuery) -> history.MessagePage:
        return history.list_messages(self.actor, id, query)


class Reply(ApiView):
    needs = {"POST": access.REPLY}

    @operation(
        "Reply", 202, example={"text": "¿Estarás en casa?", "buttons": [{"title": "Sí"}, {"title": "No"}]}
    )
    def post(self, id: UUID, body: NewReply) -> AcceptedReply:
        return replies.reply(self.actor, id, body)


class MediaUpload(ApiView):
    needs = {"POST": access.REPLY}

    @operation("Upload media", 201, more_responses={502: "Meta did not take the file."})
    def post(self, id: UUID, body: uploads.NewUpload) -> uploads.UploadJson:
        return uploads.upload_json(uploads.upload_media(self.actor, id, body.file))


class MediaDownload(ApiView):
    needs = {"GET": access.READ_MESSAGES}
    responses = {(200, "*/*"): OpenApiTypes.BINARY, (206, "*/*"): OpenApiTypes.BINARY, 416: None}

    @operation("Download media", more_responses=responses)
    def get(self, id: UUID, message_id: UUID) -> HttpResponseBase:
        return media_response(self.request._request, downloads.open_media(self.actor, id, message_id))


@dataclass(frozen=True)
class Resolution(Input):
    last_message_id: UUID | None = None
    """Resolving is refused if the customer has written since this message."""


class Resolve(ApiView):
    needs = {"POST": access.STAFF_ACTION}

    @operation("Resolve")
    def post(self, id: UUID, body: Resolution) -> ConversationJson:
        conversation = actions.resolve(self.actor, id, last_message_id=body.last_message_id)
        return conversation_json(conversation, clock.now())


def _action(summary: str, act: Callable[[Actor, UUID], Conversation]) -> type[ApiView]:
    class Action(ApiView):
        needs = {"POST": access.STAFF_ACTION}

        @operation(summary)
        def post(self, id: UUID) -> ConversationJson:
            return conversation_json(act(self.actor, id), clock.now())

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

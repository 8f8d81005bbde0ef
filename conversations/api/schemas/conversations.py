from rest_framework import serializers as s

from conversations.api.schemas.catalogue import FallbackTemplate
from conversations.api.schemas.common import Page, SendError, cursor, example, limit, template_values, text
from conversations.models.notifications import Status
from conversations.services.sending import reply_choices, reply_content
from conversations.whatsapp.content import MAX_FILENAME, MAX_URL_LENGTH
from conversations.whatsapp.media_types import MAX_BYTES


class Window(s.Serializer):
    window_open = s.BooleanField()
    service_window_expires_at = s.DateTimeField(allow_null=True)
    updated_at = s.DateTimeField()


class Conversation(Window):
    id = s.UUIDField()
    customer_phone = s.CharField(allow_null=True, help_text="E.164. Null when Meta withholds it.")
    customer_name = s.CharField(allow_null=True)
    whatsapp_account_id = s.UUIDField()
    status = s.ChoiceField(["open", "resolved"])
    handled_by = s.ChoiceField(["ai", "human"], allow_null=True)
    awaiting_reply = s.BooleanField()
    scheduled_reply_at = s.DateTimeField(allow_null=True, help_text="When the next scheduled reply is due.")


class ConversationDetail(Conversation):
    fallback_templates = FallbackTemplate(many=True, required=False)


class ConversationQuery(s.Serializer):
    window = s.ChoiceField(["open", "closed", "all"], required=False)
    q = text(200, "Part of the customer's phone or name.")
    awaiting_reply = s.BooleanField(required=False)
    limit = limit(25, 100)
    cursor = cursor()


class ConversationPage(Page):
    conversations = Conversation(many=True)


class Message(s.Serializer):
    id = s.UUIDField()
    direction = s.ChoiceField(["inbound", "outbound"])
    message_type = s.CharField()
    payload = s.DictField(help_text="Words are in `body`. A file has a `download_path`.")
    occurred_at = s.DateTimeField()
    reply_to_message_id = s.UUIDField(required=False)
    status = s.ChoiceField(Status.values, required=False)
    author = s.CharField(required=False)
    error = SendError(required=False)
    fallback_used = s.BooleanField(required=False)


class MessageQuery(s.Serializer):
    limit = limit(100, 500)
    cursor = cursor()


class MessagePage(Page, Window):
    messages = Message(many=True)
    last_message_id = s.UUIDField(required=False, help_text="On the first page: pass it to a reply.")


class Button(s.Serializer):
    title = s.CharField(max_length=reply_choices.BUTTON_LIMITS["title"])
    id = text(reply_choices.BUTTON_LIMITS["id"], "The title by default.")


class ListRow(s.Serializer):
    title = s.CharField(max_length=reply_choices.ROW_LIMITS["title"])
    id = text(reply_choices.ROW_LIMITS["id"], "The title by default.")
    description = text(reply_choices.ROW_LIMITS["description"])
    section = text(reply_choices.ROW_LIMITS["section"])


@example(text="¿Estarás en casa?", buttons=[{"title": "Sí"}, {"title": "No"}])
class NewReply(s.Serializer):
    message_type = s.ChoiceField(reply_content.MESSAGE_TYPES, default="text")
    buttons = Button(many=True, required=False, max_length=reply_choices.MAX_BUTTONS)
    list_rows = ListRow(many=True, required=False, max_length=reply_choices.MAX_ROWS)
    list_button = text(reply_choices.MAX_LABEL, "The label that opens the list.")
    header = text(reply_choices.MAX_LINE, "With buttons or a list.")
    footer = text(reply_choices.MAX_LINE, "With buttons or a list.")
    media_id = text(256)
    media_url = text(MAX_URL_LENGTH, "Public HTTPS. Meta fetches it.")
    caption = text(reply_content.MAX_CAPTION)
    filename = text(MAX_FILENAME)
    latitude = s.FloatField(required=False, min_value=-90, max_value=90)
    longitude = s.FloatField(required=False, min_value=-180, max_value=180)
    location_name = text(reply_content.MAX_PLACE)
    address = text(reply_content.MAX_PLACE)
    emoji = text(reply_content.MAX_EMOJI, "For a reaction. An empty one removes it.")
    reply_to_message_id = s.UUIDField(required=False, help_text="The message to quote, or to react to.")
    fallback_template_id = s.UUIDField(required=False, help_text="Goes instead when the window is closed.")
    fallback_parameters = template_values()
    send_when_reopened = s.BooleanField(required=False)
    send_at = s.DateTimeField(required=False)
    last_message_id = s.UUIDField(required=False, help_text="Refuse if the customer has written since.")
    handoff = s.BooleanField(required=False)
    handoff_note = text(reply_content.MAX_TEXT)
    idempotency_key = text(255)
    text = text(reply_content.MAX_TEXT)


class AcceptedReply(s.Serializer):
    status = s.ChoiceField(["pending", "scheduled", "handed_off"])
    notification_id = s.UUIDField(required=False)
    fallback_used = s.BooleanField(required=False)
    body = s.CharField(required=False, help_text="The fallback's text.")
    handed_off = s.BooleanField(required=False)
    held_notification_id = s.UUIDField(required=False)
    duplicate = s.BooleanField(required=False)


class Resolution(s.Serializer):
    last_message_id = s.UUIDField(required=False, help_text="Refuse if the customer has written since.")


class NewUpload(s.Serializer):
    file = s.FileField()


class Upload(s.Serializer):
    media_id = s.CharField()
    message_type = s.ChoiceField(list(MAX_BYTES))
    mime_type = s.CharField()
    filename = s.CharField()
    size = s.IntegerField()

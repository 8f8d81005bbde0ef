from rest_framework import serializers as s

from conversations.api.schemas.common import Error, Page, cursor, limit, text


class TemplateParameter(s.Serializer):
    name = s.CharField()
    component = s.ChoiceField(["header", "body", "button"])
    type = s.ChoiceField(["text", "image", "video", "document", "url", "coupon_code", "code"])


class FallbackTemplate(s.Serializer):
    id = s.UUIDField()
    name = s.CharField()
    language = s.CharField()
    text = s.CharField()
    parameters = TemplateParameter(many=True)


class Template(FallbackTemplate):
    status = s.CharField()
    category = s.CharField()
    waba_id = s.CharField()
    sendable = s.BooleanField()
    unsupported = s.ListField(child=s.CharField(), required=False, help_text="The parts that we cannot fill.")


class TemplateQuery(s.Serializer):
    name = text(512)
    language = text(512)
    status = text(512, "Deleted templates are listed only when asked for.")
    category = text(512)
    whatsapp_account_id = s.UUIDField(required=False)
    limit = limit(100, 500)
    cursor = cursor()


class TemplatePage(Page):
    templates = Template(many=True)


class Account(s.Serializer):
    id = s.UUIDField()
    phone_number_id = s.CharField()
    waba_id = s.CharField()
    display_phone_number = s.CharField()
    verified_name = s.CharField()
    status = s.ChoiceField(["active", "paused"])
    paused_at = s.DateTimeField(allow_null=True)
    error = Error(allow_null=True)
    quality_rating = s.CharField()
    throughput = s.IntegerField()
    daily_limit = s.IntegerField(allow_null=True)
    notice = s.CharField()
    last_webhook_at = s.DateTimeField(allow_null=True)
    templates_synced_at = s.DateTimeField(allow_null=True)


class AccountPage(Page):
    accounts = Account(many=True)

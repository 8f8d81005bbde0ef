from rest_framework import serializers as s

from conversations import models
from conversations.api.schemas.common import Page, cursor, limit, text
from conversations.services.reports.catalogue import MAKERS

_MAPPING = 'Columns by heading, such as `{"phone": "Celular", "parameters": {"1": "Nombre"}}`.'


class NewCampaign(s.Serializer):
    file = s.FileField(help_text="CSV or Excel.")
    template = s.CharField(max_length=512)
    language = text(32)
    whatsapp_account_id = s.UUIDField(required=False)
    name = text(200)
    mapping = text(about=_MAPPING)
    sheet = text(200)
    locale = text(32, "How a workbook's dates and numbers are written.")


class NewMapping(s.Serializer):
    mapping = s.DictField(help_text=_MAPPING)


class NewTrial(s.Serializer):
    to = s.CharField(max_length=64)


class NewStart(s.Serializer):
    send_at = s.DateTimeField(required=False)


class CampaignSummary(s.Serializer):
    id = s.UUIDField()
    name = s.CharField()
    status = s.ChoiceField(models.Campaign.Status.values)
    whatsapp_account_id = s.UUIDField()
    template_id = s.UUIDField()
    template = s.CharField()
    language = s.CharField()
    recipient_count = s.IntegerField()
    created_at = s.DateTimeField()
    starts_at = s.DateTimeField(allow_null=True)
    finished_at = s.DateTimeField(allow_null=True)


class Wait(s.Serializer):
    code = s.CharField()
    message = s.CharField()
    until = s.DateTimeField(allow_null=True)


class Recipient(s.Serializer):
    row = s.IntegerField()
    to = s.CharField()
    parameters = s.ListField(child=s.CharField())


class RejectedRow(s.Serializer):
    row = s.IntegerField()
    code = s.CharField()
    reason = s.CharField()


class Campaign(CampaignSummary):
    progress = s.DictField(child=s.IntegerField())
    waiting_for = Wait(allow_null=True)
    columns = s.ListField(child=s.CharField())
    mapping = s.DictField(allow_null=True)
    preview = Recipient(many=True)
    rejected_counts = s.DictField(child=s.IntegerField())
    rejected = RejectedRow(many=True)


class CampaignQuery(s.Serializer):
    limit = limit(25, 100)
    cursor = cursor()


class CampaignPage(Page):
    campaigns = CampaignSummary(many=True)


class _Days(s.Serializer):
    def get_fields(self) -> dict[str, s.Field]:
        """`from` cannot be an attribute."""
        return {**super().get_fields(), **{name: s.DateField(required=False) for name in ("from", "to")}}


class ReportQuery(_Days):
    name = s.ChoiceField(list(MAKERS))
    format = s.ChoiceField(["json", "csv"], default="json")


class Report(_Days):
    name = s.CharField()
    time_zone = s.CharField()
    rows = s.ListField(child=s.DictField())

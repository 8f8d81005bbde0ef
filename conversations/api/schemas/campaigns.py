from rest_framework import serializers as s

from conversations import models
from conversations.api.schemas.common import Page, cursor, limit, text
from conversations.api.schemas.notifications import Notification
from conversations.services.campaigns.resending import MAX_NAMED_ROWS, RESENDABLE
from conversations.services.campaigns.rows import LISTED
from conversations.services.reports.catalogue import MAKERS

_MAPPING = 'Columns by heading, such as `{"phone": "Celular", "parameters": {"1": "Nombre"}}`.'
_SKIP_RECENT = "Leave out the rows that `recent_count` counts."
_NOT_AFTER = "No message goes after this time. By default, three days after the start."


class NewCampaign(s.Serializer):
    file = s.FileField(help_text="CSV or Excel.")
    template = s.CharField(max_length=512)
    language = text(32)
    whatsapp_account_id = s.UUIDField(required=False)
    name = text(200)
    mapping = text(about=_MAPPING)
    sheet = text(200)
    locale = text(32, "How a workbook's dates and numbers are written.")
    skip_recent = s.BooleanField(required=False, help_text=_SKIP_RECENT)


class CampaignChange(s.Serializer):
    version = text(
        64, "The campaign's `version` as you read it. If it has changed, the answer is 409 `stale`."
    )


class NewMapping(CampaignChange):
    mapping = s.DictField(required=False, help_text=_MAPPING)
    skip_recent = s.BooleanField(required=False, help_text=_SKIP_RECENT)


class NewTrial(CampaignChange):
    to = s.CharField(max_length=64)


class NewStart(CampaignChange):
    send_at = s.DateTimeField(required=False)
    not_after = s.DateTimeField(required=False, help_text=_NOT_AFTER)


class CampaignResend(CampaignChange):
    status = s.ChoiceField(RESENDABLE)
    rows = s.ListField(
        child=s.IntegerField(min_value=1),
        required=False,
        max_length=MAX_NAMED_ROWS,
        help_text="Row numbers. By default, all rows with the status.",
    )
    count = s.IntegerField(
        min_value=0, required=False, help_text="How many rows you mean. Otherwise the answer is 409 `stale`."
    )
    not_after = s.DateTimeField(
        required=False, help_text="By default it stays, or, once passed, becomes three days from now."
    )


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
    not_after = s.DateTimeField(allow_null=True)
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


class DailyLimitForecast(s.Serializer):
    limit = s.IntegerField()
    remaining = s.IntegerField()
    held = s.IntegerField(help_text="Recipients who would have to wait.")
    until = s.DateTimeField(help_text="The earliest that the first of them could go.")
    outlasts_default = s.BooleanField(help_text="Some might still be waiting after three days.")


class SharedPhone(s.Serializer):
    to = s.CharField()
    messages = s.IntegerField()


class CampaignMessage(s.Serializer):
    row = s.IntegerField()
    to = s.CharField()
    payload = s.DictField()


class Campaign(CampaignSummary):
    version = s.CharField(help_text="Changes with the status, times, columns, recipients and wording.")
    progress = s.DictField(child=s.IntegerField(), help_text="Each recipient under one status.")
    totals = s.DictField(
        child=s.IntegerField(), help_text="`sent`, `delivered` and `read`, each including the next."
    )
    waiting_for = Wait(allow_null=True)
    daily_limit = DailyLimitForecast(
        allow_null=True, help_text="For a draft that Meta's daily limit would hold back."
    )
    recent_count = s.IntegerField(
        help_text="A draft's recipients who have the same message from another campaign within a day."
    )
    skip_recent = s.BooleanField()
    shared_phones = SharedPhone(
        many=True, help_text="Up to five phones to which a draft would send several messages."
    )
    test = Notification(allow_null=True, help_text="The latest test.")
    columns = s.ListField(child=s.CharField())
    mapping = s.DictField(allow_null=True)
    preview = Recipient(many=True)
    messages = CampaignMessage(many=True, help_text="The next four or, when none is left, the first as sent.")
    rejected_counts = s.DictField(child=s.IntegerField())
    rejected = RejectedRow(many=True)


class RowQuery(s.Serializer):
    status = s.ChoiceField(LISTED)
    limit = limit(100, 1000)
    cursor = cursor()


class CampaignRow(s.Serializer):
    row = s.IntegerField()
    to = s.CharField()
    cells = s.ListField(child=s.CharField(allow_blank=True))
    status = s.CharField()
    reason = s.CharField()
    error_code = s.CharField(allow_null=True)
    notification_id = s.UUIDField(allow_null=True)


class RowPage(Page):
    rows = CampaignRow(many=True)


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
    total = s.DictField(required=False, help_text="In the billing reports, the sum of the rows.")

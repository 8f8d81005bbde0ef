from datetime import datetime

from django.core.validators import RegexValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from conversations import clock
from conversations.db.fields import JSONField
from conversations.models.base import COPIED_KEY, PublicModel
from conversations.models.tenants import Tenant

SCOPES = ("read", "reply", "notify", "manage")
TOOL_SCOPES = {
    "list_conversations": "read",
    "get_conversation": "read",
    "get_conversation_messages": "read",
    "reply_to_conversation": "reply",
}

_header_name = RegexValidator(
    r"(?i)\A(?!(cookie|host|origin|content-.*|mcp-.*)\Z)[a-z][a-z0-9-]*\Z",
    _("Use letters, digits and dashes, such as X-Agent-Key, and no header that has another use."),
)


class ApiKey(PublicModel):
    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="api_keys")
    name = models.CharField(_("name"), max_length=200)
    prefix = models.CharField(max_length=16, editable=False)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    scopes = JSONField(default=list)
    tools = JSONField(default=list, blank=True)
    created_at = models.DateTimeField(default=clock.now, editable=False)
    expires_at = models.DateTimeField(_("expires"), null=True, blank=True)
    # Set by a rotation. It is apart from expires_at, which the replacement inherits.
    retires_at = models.DateTimeField(null=True, blank=True)
    revoked_at = models.DateTimeField(null=True, blank=True)
    header_name = models.CharField(
        _("other header"),
        max_length=64,
        blank=True,
        validators=[_header_name],
        help_text=_("For a platform that can send the key in neither Authorization nor X-API-Key."),
    )
    sees_all_callers = models.BooleanField(
        _("sees every conversation during a call"),
        default=False,
        help_text=_("Only for an internal line: whoever phones could ask for anyone's messages."),
    )
    organization_id = models.CharField(
        _("organization id"),
        max_length=200,
        blank=True,
        help_text=_("If set, every MCP tool call must come from this organization of a voice platform."),
    )

    # Written in the background, a moment after the request.
    last_used_at = models.DateTimeField(null=True, blank=True)
    tools_listed_at = models.DateTimeField(_("tools last listed"), null=True, editable=False)
    tools_listed_count = models.PositiveSmallIntegerField(_("tools seen"), null=True, editable=False)

    class Meta:
        verbose_name = _("API key")
        verbose_name_plural = _("API keys")

    def __str__(self) -> str:
        return f"{self.name} ({self.prefix}…)"

    @property
    def ends_at(self) -> datetime | None:
        return min(filter(None, (self.expires_at, self.retires_at)), default=None)

    @property
    def is_live(self) -> bool:
        return not self.revoked_at and not ((ends_at := self.ends_at) and ends_at <= clock.now())

    def may_use(self, tool: str) -> bool:
        return tool in self.tools and TOOL_SCOPES[tool] in self.scopes


class ToolCall(models.Model):
    """One of a key's recent MCP calls. It holds no argument and no answer."""

    KEPT_PER_KEY = 50
    OK = "ok"

    key = models.ForeignKey(ApiKey, models.CASCADE, related_name="calls")
    tool = models.CharField(_("tool"), max_length=40)
    outcome = models.CharField(_("outcome"), max_length=40)  # OK, or the error's code
    called_at = models.DateTimeField(_("time"))

    class Meta:
        ordering = ["-called_at", "-id"]


class IdempotencyKey(models.Model):
    """The first answer to a request that may be sent again."""

    tenant = models.ForeignKey(Tenant, models.CASCADE, **COPIED_KEY)
    key = models.TextField()
    fingerprint = models.CharField(max_length=64)
    answer = JSONField()
    created_at = models.DateTimeField(default=clock.now, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["key", "tenant"], name="one_idempotency_key")]

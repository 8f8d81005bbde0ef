from django.db import models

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


class ApiKey(PublicModel):
    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="api_keys")
    name = models.CharField(max_length=200)
    prefix = models.CharField(max_length=16, editable=False)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    scopes = JSONField(default=list)
    tools = JSONField(default=list, blank=True)
    created_at = models.DateTimeField(default=clock.now, editable=False)
    expires_at = models.DateTimeField(null=True, blank=True)
    revoked_at = models.DateTimeField(null=True, blank=True)
    last_used_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        verbose_name = "API key"

    def __str__(self) -> str:
        return f"{self.name} ({self.prefix}…)"

    def may_use(self, tool: str) -> bool:
        return tool in self.tools and TOOL_SCOPES[tool] in self.scopes


class IdempotencyKey(models.Model):
    """The first answer to a request that may be sent again."""

    tenant = models.ForeignKey(Tenant, models.CASCADE, **COPIED_KEY)
    key = models.TextField()
    fingerprint = models.CharField(max_length=64)
    answer = JSONField()
    created_at = models.DateTimeField(default=clock.now, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["key", "tenant"], name="one_idempotency_key")]

from conversations.models.accounts import MetaApp, SendingLease, WhatsAppAccount
from conversations.models.api_keys import ApiKey, IdempotencyKey, ToolCall
from conversations.models.audit import AuditEntry
from conversations.models.cache import CacheEntry
from conversations.models.campaigns import Campaign, CampaignRow
from conversations.models.conversations import Conversation, Label, MergedConversation
from conversations.models.customers import Customer, CustomerAlias, MarketingConsent
from conversations.models.event_endpoints import EventDelivery, EventEndpoint
from conversations.models.events import Event
from conversations.models.invitations import Invitation
from conversations.models.media import MediaFile
from conversations.models.messages import Amendment, Message
from conversations.models.notifications import Attempt, Notification
from conversations.models.prices import PriceRate
from conversations.models.saved_replies import SavedReply
from conversations.models.teamwork import ReadReceipt, Typing
from conversations.models.templates import Template
from conversations.models.tenants import Membership, Tenant, User
from conversations.models.webhooks import StoredWebhook, UnappliedWebhook
from conversations.models.workers import Lock, WorkerHeartbeat

__all__ = [
    "Amendment",
    "ApiKey",
    "Attempt",
    "AuditEntry",
    "CacheEntry",
    "Campaign",
    "CampaignRow",
    "Conversation",
    "Customer",
    "CustomerAlias",
    "Event",
    "EventDelivery",
    "EventEndpoint",
    "IdempotencyKey",
    "Invitation",
    "Label",
    "Lock",
    "MarketingConsent",
    "MediaFile",
    "Membership",
    "MergedConversation",
    "Message",
    "MetaApp",
    "Notification",
    "PriceRate",
    "ReadReceipt",
    "SavedReply",
    "SendingLease",
    "StoredWebhook",
    "Template",
    "Tenant",
    "ToolCall",
    "Typing",
    "UnappliedWebhook",
    "User",
    "WhatsAppAccount",
    "WorkerHeartbeat",
]

from django.db import models

from conversations.models.accounts import WhatsAppAccount
from conversations.models.base import COPIED_KEY
from conversations.models.conversations import Conversation
from conversations.models.tenants import User


class Typing(models.Model):
    """Someone is writing a reply. It lapses unless their browser renews it."""

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="typing")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    until = models.DateTimeField()


class ReadReceipt(models.Model):
    """Staff have read up to this message, and Meta is yet to be told."""

    account = models.ForeignKey(WhatsAppAccount, models.CASCADE, **COPIED_KEY)
    wamid = models.TextField()

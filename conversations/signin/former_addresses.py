from typing import Any

from allauth.account.models import EmailAddress
from django.db.models.signals import post_save
from django.dispatch import receiver

from conversations.models import User


@receiver(post_save, sender=User)
def forget_former_addresses(instance: User, created: bool, update_fields: Any, **_: Any) -> None:
    """allauth keeps its own copy of an address, which could still reset the password after a change."""
    if not created and (update_fields is None or "email" in update_fields):
        EmailAddress.objects.filter(user=instance).exclude(email=instance.email).delete()

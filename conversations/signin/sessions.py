from datetime import timedelta
from typing import Any

from django.contrib.auth.signals import user_logged_in
from django.dispatch import receiver
from django.http import HttpRequest

from conversations.models import User

WITHOUT_PASSWORD = timedelta(hours=12)


@receiver(user_logged_in)
def end_with_the_working_day(request: HttpRequest, user: User, **_: Any) -> None:
    """The sign-in provider does not tell us when it shuts someone out, so it is asked again each day."""
    if not user.has_usable_password():
        request.session.set_expiry(WITHOUT_PASSWORD)

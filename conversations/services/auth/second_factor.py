from allauth.mfa.models import Authenticator

from conversations.models import User
from conversations.services.common import audit


def remove(user: User, *, by: User | None) -> bool:
    """For someone who lost both the app and the recovery codes. False if they had none."""
    had_one = Authenticator.objects.filter(user=user).delete()[0] > 0
    if had_one:
        audit.record_for_account(audit.Action.SECOND_FACTOR_OFF, user, by=by)
    return had_one

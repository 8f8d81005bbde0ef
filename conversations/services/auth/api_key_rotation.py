from datetime import timedelta

from django.utils.translation import gettext as _

from conversations import clock
from conversations.db.changes import transaction
from conversations.models import ApiKey
from conversations.services.auth.api_keys import issue_key, revoke_key
from conversations.services.common.refusals import Refusal

VOICE_SETTINGS = ("header_name", "sees_all_callers", "organization_id")


def issue_like(model: ApiKey) -> tuple[ApiKey, str]:
    """A new key with the settings of `model`, which need not be saved."""
    with transaction() as changes:
        key, secret = issue_key(
            model.tenant, name=model.name, scopes=model.scopes, tools=model.tools, expires_at=model.expires_at
        )
        changes.set(key, **{name: getattr(model, name) for name in VOICE_SETTINGS})
    return key, secret


def rotate_key(old: ApiKey, *, overlap: timedelta) -> tuple[ApiKey, str]:
    """The old key works for `overlap` more, so that its users can move to the new one."""
    with transaction():
        old = ApiKey.objects.select_for_update(no_key=True).get(id=old.id)
        if not old.is_live:
            raise Refusal("key_ended", _("This key no longer works. Issue a new one."))
        issued = issue_like(old)
        if overlap:
            ends = clock.whole_second(clock.now()) + overlap
            old.retires_at = min(ends, old.retires_at or ends)
            old.save(update_fields=["retires_at"])
        else:
            revoke_key(old)
    return issued

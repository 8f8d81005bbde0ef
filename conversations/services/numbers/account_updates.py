"""Keeps what Meta's webhooks say about a number: its daily limit, and bans."""

import re
from datetime import datetime
from typing import Any

from conversations.db.changes import Changes
from conversations.models import WhatsAppAccount
from conversations.services.numbers import number_health


def apply_account_update(
    changes: Changes, account: WhatsAppAccount, update: dict[str, Any], at: datetime
) -> None:
    if "max_daily_conversations_per_business" in update and at >= (account.daily_limit_at or at):
        limit = read_daily_limit(update["max_daily_conversations_per_business"])
        changes.set(account, daily_limit=limit, daily_limit_at=at)
    event = str(update.get("event") or "")
    if not event or (account.notice_at and account.notice_at > at):
        return
    ban_state = str((update.get("ban_info") or {}).get("waba_ban_state") or "")
    notice = f"{event} {ban_state}".strip()
    if (notice, at) == (account.notice, account.notice_at):
        return  # A repeat
    changes.set(account, notice=notice, notice_at=at)
    if event in ("ACCOUNT_DELETED", "ACCOUNT_OFFBOARDED") or ban_state == "DISABLE":
        number_health.pause(changes, account, "account_restricted")
    elif (event == "ACCOUNT_RECONNECTED" or ban_state == "REINSTATE") and account.paused_at:
        number_health.resume(changes, account)


def read_daily_limit(tier: Any) -> int | None:
    match = re.fullmatch(r"(?:TIER_)?(\d{1,6})(K?)", str(tier))
    return int(match[1]) * (1000 if match[2] else 1) if match else None

"""Keeps our copies of templates the same as Meta's, by full sync and by webhook."""

from datetime import datetime, timedelta
from typing import Any

from django.db.models import Q

from conversations import clock
from conversations.db.changes import retry_races, transaction
from conversations.models import Template, WhatsAppAccount
from conversations.whatsapp.client import CloudApi

SYNC_EVERY = timedelta(hours=1)
MIN_BETWEEN_SYNCS = timedelta(seconds=20)  # Meta allows a new WABA 200 management calls an hour.
_STATUS_AFTER = {"REINSTATED": Template.APPROVED, "FLAGGED": None, "LOCKED": None, "UNARCHIVED": None}


def sync_templates(account: WhatsAppAccount) -> int:
    """Returns the number of templates that Meta has. Raises MetaError."""
    started = clock.now()
    listed = CloudApi(account.access_token).templates(account.waba_id)
    _store(account, listed, started)
    return len(listed)


@retry_races
def _store(account: WhatsAppAccount, listed: list[dict[str, Any]], started: datetime) -> None:
    owner = {"tenant_id": account.tenant_id, "waba_id": account.waba_id}
    with transaction() as changes:
        ours = {
            (t.name, t.language): t
            for t in Template.objects.select_for_update().filter(**owner).order_by("id")
        }
        theirs = {(item["name"], item["language"]): item for item in listed}
        for (name, language), item in theirs.items():
            template = ours.get((name, language)) or changes.add(
                Template(**owner, name=name, language=language, status_at=started)
            )
            changes.set(
                template,
                meta_id=str(item.get("id", "")),
                category=str(item.get("category", "")).upper(),
                components=item.get("components") or [],
                quality=(item.get("quality_score") or {}).get("score", ""),
            )
            if template.status_at <= started:  # Otherwise a newer webhook has set the status.
                reason = _reason(item.get("rejected_reason"))
                status = str(item.get("status", "")).upper()
                changes.set(template, status=status, rejection_reason=reason, status_at=started)
                if status != Template.REJECTED:
                    changes.set(template, rejection_detail="")
        for key, template in ours.items():
            if key not in theirs and template.status_at <= started and template.status != Template.DELETED:
                changes.set(template, status=Template.DELETED, status_at=started)
        WhatsAppAccount.objects.filter(**owner).update(templates_synced_at=started)
        # If another sync was requested during this one, it stays due.
        unrequested = ~Q(templates_sync_due_at__range=(started, clock.now() + MIN_BETWEEN_SYNCS))
        WhatsAppAccount.objects.filter(unrequested, **owner).update(
            templates_sync_due_at=started + SYNC_EVERY
        )


def request_sync(account: WhatsAppAccount) -> None:
    now = clock.now()
    soonest = (
        max(now, account.templates_synced_at + MIN_BETWEEN_SYNCS) if account.templates_synced_at else now
    )
    if account.templates_sync_due_at > soonest:
        account.templates_sync_due_at = soonest
        WhatsAppAccount.objects.filter(id=account.id).update(templates_sync_due_at=soonest)


def apply_template_update(account: WhatsAppAccount, field: str, update: dict[str, Any], at: datetime) -> None:
    """Applies what the webhook states, and requests a sync when that is not enough."""
    language = str(update.get("message_template_language")).replace("-", "_")
    template = Template.objects.filter(
        Q(meta_id=str(update.get("message_template_id")))
        | Q(name=str(update.get("message_template_name")), language=language, meta_id=""),
        tenant_id=account.tenant_id,
        waba_id=account.waba_id,
    ).first()
    values = _new_values(field, update) if template and at >= clock.whole_second(template.status_at) else {}
    if template and values:
        Template.objects.filter(id=template.id).update(**values, status_at=max(at, template.status_at))
    elif template and (detail := _rejection_detail(update)):
        # A sync has overtaken this webhook, and learned of the rejection without its detail.
        Template.objects.filter(id=template.id, status=Template.REJECTED, rejection_detail="").update(
            rejection_detail=detail
        )
    # An approval may follow an edit, whose new text the webhook does not carry.
    if not values or values.get("status") == Template.APPROVED:
        request_sync(account)


def _new_values(field: str, update: dict[str, Any]) -> dict[str, Any]:
    if field == "message_template_status_update" and (
        status := _STATUS_AFTER.get(update["event"], update["event"])
    ):
        reason, detail = _reason(update.get("reason")), _rejection_detail(update)
        return {"status": status, "rejection_reason": reason, "rejection_detail": detail}
    if field == "template_category_update":
        return {"category": update["new_category"]}
    if field == "message_template_quality_update":
        return {"quality": update["new_quality_score"]}
    return {}


def _reason(given: Any) -> str:
    return "" if given in (None, "NONE") else str(given)


def _rejection_detail(update: dict[str, Any]) -> str:
    info = update.get("rejection_info") or {}
    return " ".join(str(info[part]) for part in ("reason", "recommendation") if info.get(part))

"""Submits, edits and deletes templates at Meta. Our copy changes only once Meta has agreed."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from django.core.files import File
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from conversations import clock
from conversations.db.changes import transaction
from conversations.encryption import UnreadableSecret
from conversations.models import Template, WhatsAppAccount
from conversations.services.common.refusals import Invalid, MetaFailed, Refusal
from conversations.services.media.uploads import checked_type
from conversations.services.templates.sync import request_sync, sync_templates
from conversations.whatsapp import template_drafts
from conversations.whatsapp.client import CloudApi, MetaError
from conversations.whatsapp.template_drafts import Draft
from conversations.whatsapp.templates import Layout

SAMPLE_TYPES = {
    "IMAGE": ("image/jpeg", "image/png"),
    "VIDEO": ("video/mp4",),
    "DOCUMENT": ("application/pdf",),
}


def submit(account: WhatsAppAccount, draft: Draft, sample: File | None = None) -> Template:
    identity = {"name": draft.name, "language": draft.language}
    ours = Template.objects.filter(tenant_id=account.tenant_id, waba_id=account.waba_id, **identity)
    if ours.exclude(status=Template.DELETED).exists():
        raise Invalid("name", _("There is already a template with this name and language."))
    started = clock.now()
    with _calling_meta(account) as meta:
        content = _content(meta, draft, sample)
        body = {**identity, "category": draft.category, **content}
        answer = meta.call("POST", account.waba_id, "message_templates", json=body)
    return _keep(account, draft, content, {"meta_id": str(answer.get("id", ""))}, answer, started)


def edit(template: Template, draft: Draft, sample: File | None = None) -> Template:
    if obstacle := why_not_editable(template):
        raise Refusal("not_editable", obstacle)
    account, started = _account_of(template), clock.now()
    with _calling_meta(account) as meta:
        content = _content(meta, draft, sample)
        category = {"category": draft.category} if draft.category != template.category else {}
        answer = meta.call("POST", template.meta_id, json={**content, **category})
    return _keep(account, draft, content, {}, answer, started)


def delete(template: Template) -> None:
    """Our row stays, as messages name it."""
    # Without its id, Meta would delete the template in every language.
    only_this = {"name": template.name, "hsm_id": template.meta_id}
    if not template.meta_id:
        raise Refusal("not_synced", _("Sync the templates first."))
    with _calling_meta(_account_of(template)) as meta:
        meta.call("DELETE", template.waba_id, "message_templates", query=only_this)
    with transaction() as changes:
        changes.set(template, status=Template.DELETED, status_at=clock.now())


def sync(account: WhatsAppAccount) -> int:
    with _calling_meta(account):
        return sync_templates(account)


def why_not_editable(template: Template) -> str:
    if template.status not in (Template.APPROVED, Template.REJECTED, "PAUSED"):
        return _("Meta allows edits only to approved, rejected or paused templates.")
    layout = Layout(template.components, template.category)
    other_buttons = any(button["type"] not in template_drafts.MOST_OF_KIND for button in layout.buttons)
    if layout.is_one_time_code or layout.unsupported or other_buttons:
        return _("This template has parts that can be edited only in WhatsApp Manager.")
    return ""


def numbers_of(template: Template) -> QuerySet[WhatsAppAccount]:
    return WhatsAppAccount.objects.filter(tenant_id=template.tenant_id, waba_id=template.waba_id)


def _account_of(template: Template) -> WhatsAppAccount:
    numbers = numbers_of(template)
    if account := numbers.filter(paused_at=None).first() or numbers.first():
        return account
    raise Refusal("no_number", _("No number of this template's WABA is connected."))


@contextmanager
def _calling_meta(account: WhatsAppAccount) -> Iterator[CloudApi]:
    try:
        yield CloudApi(account.access_token)
    except (MetaError, UnreadableSecret) as error:
        request_sync(account)  # Meta may have done it without answering.
        raise MetaFailed(str(error)) from None


def _content(meta: CloudApi, draft: Draft, sample: File | None) -> dict[str, Any]:
    for field, words in template_drafts.problems(draft):
        raise Invalid(field, words)
    if not draft.needs_sample:
        return template_drafts.to_meta(draft)
    mime_type = checked_type(sample, sample.name or "").mime_type if sample else ""
    if sample is None or mime_type not in SAMPLE_TYPES[draft.header_format]:
        words = _("Meta's reviewers need a sample of the header: JPEG or PNG, MP4, or PDF, as it requires.")
        raise Invalid("file", words)
    return template_drafts.to_meta(draft, meta.upload_sample(sample.chunks(), sample.size, mime_type))


def _keep(
    account: WhatsAppAccount,
    draft: Draft,
    content: dict[str, Any],
    ids: dict[str, str],
    answer: dict[str, Any],
    started: datetime,
) -> Template:
    values = {
        **ids,
        "status": str(answer.get("status") or "PENDING"),
        "category": str(answer.get("category") or draft.category),
        "components": content["components"],
        "rejection_reason": "",
        "rejection_detail": "",
        "status_at": started,
    }
    with transaction():
        template, _created = Template.objects.update_or_create(
            tenant_id=account.tenant_id,
            waba_id=account.waba_id,
            name=draft.name,
            language=draft.language,
            defaults=values,
        )
        request_sync(account)  # Meta's verdict may have come before this row.
    return template

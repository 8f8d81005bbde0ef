"""Makes a draft of an uploaded file, maps a campaign's columns again, and tries it on one phone."""

from dataclasses import dataclass, field
from datetime import timedelta
from itertools import islice
from pathlib import PurePath
from typing import Annotated
from uuid import UUID

from annotated_types import MaxLen
from django.utils.translation import gettext as _

from conversations import clock
from conversations.db.changes import Changes, transaction
from conversations.models import Campaign, CampaignRow, Tenant
from conversations.services.campaigns import columns, controls, mapping, rows, tables
from conversations.services.campaigns.lookup import get_campaign, stale
from conversations.services.campaigns.mapping import MappingField
from conversations.services.campaigns.screening import Screen
from conversations.services.common.actors import Actor
from conversations.services.common.inputs import (
    Input,
    Upload,
)
from conversations.services.common.refusals import Invalid, Refusal
from conversations.services.sending import addressing, notifications
from conversations.services.spreadsheets import locales
from conversations.services.templates.usage import sendable_layout
from conversations.text import clean

Status, State = Campaign.Status, CampaignRow.State
MAPPABLE = (Status.DRAFT, Status.SCHEDULED, Status.PAUSED)
UNSENT = (State.WAITING, *CampaignRow.LEFT_OUT)
IMPORT_LIFETIME = timedelta(hours=1)  # After it, the feeder clears away what a dead process left.


@dataclass(frozen=True)
class NewCampaign(Input):
    template: Annotated[str, MaxLen(512)]
    file: Upload
    """A CSV or Excel file."""
    language: Annotated[str | None, MaxLen(32)] = None
    whatsapp_account_id: UUID | None = None
    name: Annotated[str, MaxLen(200)] = ""
    mapping: MappingField = field(default_factory=dict)
    sheet: Annotated[str | None, MaxLen(200)] = None
    locale: Annotated[str, MaxLen(32)] = ""
    """How a workbook's dates and numbers are written."""
    skip_recent: bool = False
    """Leave out the rows that `recent_count` counts."""


def create(actor: Actor, new: NewCampaign, *, may_map_later: bool = False) -> Campaign:
    request = addressing.NewNotification("", new.template, new.language, account_id=new.whatsapp_account_id)
    account, template = addressing.find_template(actor.tenant_id, request)
    sendable_layout(template, field="template")
    tenant, names = Tenant.objects.get(id=actor.tenant_id), mapping.value_names(template)
    phone, wanted = mapping.read_wanted(new.mapping, names)
    table = tables.find_table(
        new.file,
        locales.named(new.locale) if new.locale else locales.of_country(tenant.country),
        sheet_name=new.sheet,
        phone_heading=phone if isinstance(phone, str) else "",
    )
    candidates = columns.phone_candidates(table.columns, tenant.country)
    skipped = columns.not_values(table.columns, tenant.country)
    chosen = mapping.choose(table.headings, names, phone, wanted, phone_columns=candidates, skipped=skipped)
    problem = mapping.whats_missing(chosen, table.headings, names)
    if problem and not may_map_later:
        raise problem

    campaign = Campaign(
        tenant=tenant,
        account=account,
        template=template,
        name=new.name or clean(PurePath(new.file.name or "").stem)[:200] or template.name,
        sheet=table.sheet.name,
        headings=table.headings,
        phone_column=None if problem else chosen.phone_column,
        skipped_columns=skipped,
        sources=chosen.sources,
        components=template.components,
        skip_recent=new.skip_recent,
        look_at=clock.now() + IMPORT_LIFETIME,
    )
    with transaction() as changes:
        changes.add(campaign)
    try:
        _store_rows(campaign, table)
    except Refusal:
        with transaction() as changes:
            _leave_for_clearing(changes, campaign)
        raise
    with transaction() as changes:
        changes.set(campaign, status=Status.DRAFT, look_at=None, recipient_count=_count_recipients(campaign))
    return campaign


def _store_rows(campaign: Campaign, table: tables.Table) -> None:
    """In short transactions, so that live conversations never wait for an import."""
    screen = Screen(campaign)
    found = (
        CampaignRow(
            campaign_id=campaign.id,
            number=row.number,
            cells=row.cells,
            hidden=row.hidden,
            shifted=table.is_shifted(row),
        )
        for row in table.rows()
    )
    while batch := list(islice(found, rows.BATCH)):
        verdicts = screen.check(batch)
        with transaction() as changes:
            for row, verdict in zip(batch, verdicts, strict=True):
                changes.set(changes.add(row), **verdict)


def remap(
    actor: Actor,
    campaign_id: UUID,
    wanted: MappingField | None = None,
    *,
    skip_recent: bool | None = None,
    version: str | None = None,
) -> Campaign:
    """Also mends a scheduled or paused campaign whose template has changed. What was sent stays as it is."""
    with transaction() as changes:
        campaign = get_campaign(actor, campaign_id, version=version, lock=True)
        if campaign.status not in MAPPABLE:
            raise Refusal(
                "not_a_draft", _("Only a draft, or a scheduled or paused campaign, can be changed.")
            )
        if skip_recent is not None:
            changes.set(campaign, skip_recent=skip_recent)
        if wanted is not None or not _is_complete(campaign):
            _set_columns(changes, campaign, wanted or {})
        changes.set(campaign, screening_id=clock.new_id())
    _screen_again(campaign)
    return campaign


def _is_complete(campaign: Campaign) -> bool:
    return campaign.phone_column is not None and mapping.fits_template(campaign)


def _set_columns(changes: Changes, campaign: Campaign, given: MappingField) -> None:
    names, headings = mapping.value_names(campaign.template), campaign.headings
    phone, wanted = mapping.read_wanted(given, names)
    known = [campaign.phone_column] if phone is None and campaign.phone_column is not None else []
    chosen = mapping.choose(
        headings, names, phone, wanted, phone_columns=known, skipped=campaign.skipped_columns
    )
    if problem := mapping.whats_missing(chosen, headings, names):
        raise problem
    if chosen.phone_column != campaign.phone_column and campaign.rows.exclude(notification=None).exists():
        raise Invalid("mapping", _("Sending has begun, so the phone's column cannot change."))
    changes.set(campaign, phone_column=chosen.phone_column, sources=chosen.sources)
    changes.set(campaign, components=campaign.template.components)


def _screen_again(campaign: Campaign) -> None:
    """Nothing is sent until this has finished. If it is interrupted, mapping again starts it anew."""

    def lock() -> None:
        same = Campaign.objects.filter(id=campaign.id, screening_id=campaign.screening_id, finished_at=None)
        if not same.exclude(status=Status.IMPORTING).select_for_update(no_key=True).values_list("id"):
            raise stale()

    screen = Screen(campaign)
    for batch in rows.in_batches(campaign.rows.exclude(state__in=UNSENT)):
        screen.record_sent(batch)
    for batch in rows.in_batches(campaign.rows.filter(state__in=UNSENT)):
        verdicts = screen.check(batch)
        with transaction() as changes:
            lock()
            for row, verdict in zip(batch, verdicts, strict=True):
                changes.set(row, **verdict)
    with transaction() as changes:
        lock()
        changes.set(campaign, screening_id=None, recipient_count=_count_recipients(campaign))


def _count_recipients(campaign: Campaign) -> int:
    return campaign.rows.filter(state__in=CampaignRow.RECIPIENTS).count()


def discard(actor: Actor, campaign_id: UUID, *, version: str | None = None) -> None:
    with transaction() as changes:
        campaign = get_campaign(actor, campaign_id, version=version, lock=True)
        if campaign.status != Status.DRAFT:
            raise Refusal("not_a_draft", _("Only a draft can be discarded."))
        _leave_for_clearing(changes, campaign)


def _leave_for_clearing(changes: Changes, campaign: Campaign) -> None:
    """It vanishes at once; the feeder deletes its rows a batch at a time."""
    changes.set(campaign, status=Status.IMPORTING, look_at=clock.now())


def send_test(
    actor: Actor, campaign_id: UUID, to: str, *, version: str | None = None
) -> notifications.Acceptance:
    """The first recipient's message, to another phone. It is no part of the campaign's results."""
    campaign = get_campaign(actor, campaign_id, version=version)
    controls.check_sendable(campaign)
    if not (first := rows.recipients(campaign, 1)):
        raise stale()
    answer = notifications.notify(actor, rows.request_for(campaign, first[0], to))
    with transaction() as changes:
        changes.set(campaign, test_id=answer["notification_id"])
    return answer

"""Makes a draft of an uploaded file, maps a campaign's columns again, and tries it on one phone."""

from datetime import timedelta
from itertools import islice
from pathlib import PurePath
from uuid import UUID

from django.core.files import File
from django.utils.translation import gettext as _

from conversations import clock
from conversations.db.changes import Changes, transaction
from conversations.models import Campaign, CampaignRow, Tenant
from conversations.services.campaigns import columns, controls, mapping, rows, tables
from conversations.services.campaigns.lookup import get_campaign, stale
from conversations.services.campaigns.screening import Screen
from conversations.services.common.actors import Actor
from conversations.services.common.arguments import Arguments, missing
from conversations.services.common.refusals import Invalid, Refusal
from conversations.services.common.representations import Json
from conversations.services.sending import addressing, notifications
from conversations.services.spreadsheets import locales
from conversations.services.templates.usage import sendable_layout
from conversations.text import clean

Status, State = Campaign.Status, CampaignRow.State
MAPPABLE = (Status.DRAFT, Status.SCHEDULED, Status.PAUSED)
UNSENT = (State.WAITING, *CampaignRow.LEFT_OUT)
IMPORT_LIFETIME = timedelta(hours=1)  # After it, the feeder clears away what a dead process left.


def create(actor: Actor, file: File | None, arguments: Arguments, *, may_map_later: bool = False) -> Campaign:
    if (template_name := arguments.text("template", 512)) is None or file is None:
        raise missing("file" if template_name else "template")
    request = notifications.Request(
        "", template_name, arguments.text("language", 32), account_id=arguments.uuid("whatsapp_account_id")
    )
    account, template = addressing.find_template(actor.tenant_id, request)
    sendable_layout(template, field="template")
    tenant, names = Tenant.objects.get(id=actor.tenant_id), mapping.value_names(template)
    phone, wanted = mapping.read_wanted(arguments, names)
    locale = arguments.text("locale", 32)
    table = tables.find_table(
        file,
        locales.named(locale) if locale else locales.of_country(tenant.country),
        sheet_name=arguments.text("sheet", 200),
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
        name=arguments.text("name", 200) or clean(PurePath(file.name or "").stem)[:200] or template.name,
        sheet=table.sheet.name,
        headings=table.headings,
        phone_column=None if problem else chosen.phone_column,
        skipped_columns=skipped,
        sources=chosen.sources,
        components=template.components,
        skip_recent=arguments.flag("skip_recent"),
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
        verdicts = screen.judge(batch)
        with transaction() as changes:
            for row, verdict in zip(batch, verdicts, strict=True):
                changes.set(changes.add(row), **verdict)


def remap(actor: Actor, campaign_id: UUID, arguments: Arguments, *, version: str | None = None) -> Campaign:
    """Also mends a scheduled or paused campaign whose template has changed. What was sent stays as it is."""
    with transaction() as changes:
        campaign = get_campaign(actor, campaign_id, version=version, lock=True)
        if campaign.status not in MAPPABLE:
            raise Refusal(
                "not_a_draft", _("Only a draft, or a scheduled or paused campaign, can be changed.")
            )
        if arguments.raw("skip_recent") is not None:
            changes.set(campaign, skip_recent=arguments.flag("skip_recent"))
        if arguments.raw("mapping") is not None or not _is_complete(campaign):
            _set_columns(changes, campaign, arguments)
        changes.set(campaign, screening_id=clock.new_id())
    _screen_again(campaign)
    return campaign


def _is_complete(campaign: Campaign) -> bool:
    return campaign.phone_column is not None and mapping.fits_template(campaign)


def _set_columns(changes: Changes, campaign: Campaign, arguments: Arguments) -> None:
    names, headings = mapping.value_names(campaign.template), campaign.headings
    phone, wanted = mapping.read_wanted(arguments, names)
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
        screen.note_sent(batch)
    for batch in rows.in_batches(campaign.rows.filter(state__in=UNSENT)):
        verdicts = screen.judge(batch)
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


def send_test(actor: Actor, campaign_id: UUID, arguments: Arguments, *, version: str | None = None) -> Json:
    """The first recipient's message, to another phone. It is no part of the campaign's results."""
    campaign = get_campaign(actor, campaign_id, version=version)
    if (to := arguments.text("to", 64)) is None:
        raise missing("to")
    controls.check_sendable(campaign)
    if not (first := rows.recipients(campaign, 1)):
        raise stale()
    answer = notifications.notify(actor, rows.request_for(campaign, first[0], to))
    with transaction() as changes:
        changes.set(campaign, test_id=answer["notification_id"])
    return answer

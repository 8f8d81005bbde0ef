"""Makes a draft of an uploaded file, maps its columns again, and tries it on one phone."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from itertools import islice
from pathlib import PurePath
from uuid import UUID

from django.core.files import File
from django.utils.translation import gettext as _

from conversations import clock
from conversations.db.changes import Changes, transaction
from conversations.models import Campaign, CampaignRow, Template, Tenant
from conversations.services import notifications, templates
from conversations.services.actors import Actor
from conversations.services.arguments import Arguments, missing
from conversations.services.campaigns import mapping, rows, tables
from conversations.services.campaigns.controls import get_campaign, no_recipients
from conversations.services.campaigns.screening import Screen
from conversations.services.refusals import Refusal
from conversations.services.shapes import Json
from conversations.services.spreadsheets import locales
from conversations.text import clean
from conversations.whatsapp.templates import Layout

Status = Campaign.Status
IMPORT_LIFETIME = timedelta(hours=1)  # After it, the feeder clears away what a dead process left.


def create(actor: Actor, file: File | None, arguments: Arguments, *, may_map_later: bool = False) -> Campaign:
    if (template_name := arguments.text("template", 512)) is None or file is None:
        raise missing("file" if template_name else "template")
    request = notifications.Request(
        "", template_name, arguments.text("language", 32), account_id=arguments.uuid("whatsapp_account_id")
    )
    account, template = notifications.find_template(actor.tenant_id, request)
    templates.sendable_layout(template, field="template")
    tenant, names = Tenant.objects.get(id=actor.tenant_id), value_names(template)
    phone, wanted = mapping.read_wanted(arguments, names)
    locale = arguments.text("locale", 32)
    table = tables.find_table(
        file,
        locales.named(locale) if locale else locales.of_country(tenant.country),
        sheet_name=arguments.text("sheet", 200),
        phone_heading=phone if isinstance(phone, str) else "",
    )
    chosen = mapping.choose(table.headings, table.phone_columns, names, phone, wanted)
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
        sources=chosen.sources,
        look_at=clock.now() + IMPORT_LIFETIME,
    )
    with transaction() as changes:
        changes.add(campaign)
    try:
        with _screening(campaign) as screen:
            _store_rows(campaign, table, screen)
    except Refusal:
        with transaction() as changes:
            _leave_for_clearing(changes, campaign)
        raise
    return campaign


def _store_rows(campaign: Campaign, table: tables.Table, screen: Screen) -> None:
    """In short transactions, so that live conversations never wait for an import."""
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


def remap(actor: Actor, campaign_id: UUID, arguments: Arguments) -> Campaign:
    with transaction() as changes:
        campaign = _lock_draft(actor, campaign_id)
        names = value_names(campaign.template)
        known = [] if campaign.phone_column is None else [campaign.phone_column]
        phone, wanted = mapping.read_wanted(arguments, names)
        chosen = mapping.choose(campaign.headings, known if phone is None else [], names, phone, wanted)
        if problem := mapping.whats_missing(chosen, campaign.headings, names):
            raise problem
        changes.set(campaign, phone_column=chosen.phone_column, sources=chosen.sources)
        changes.set(campaign, status=Status.IMPORTING, look_at=clock.now() + IMPORT_LIFETIME)
    with _screening(campaign) as screen:
        for batch in rows.in_batches(campaign.rows.all()):
            verdicts = screen.judge(batch)
            with transaction() as changes:
                for row, verdict in zip(batch, verdicts, strict=True):
                    changes.set(row, **verdict)
    return campaign


@contextmanager
def _screening(campaign: Campaign) -> Iterator[Screen]:
    """The campaign is a draft, and so can start, only once every row has been judged."""
    screen = Screen(campaign)
    yield screen
    with transaction() as changes:
        changes.set(campaign, status=Status.DRAFT, look_at=None, recipient_count=screen.recipient_count)


def discard(actor: Actor, campaign_id: UUID) -> None:
    with transaction() as changes:
        _leave_for_clearing(changes, _lock_draft(actor, campaign_id))


def _leave_for_clearing(changes: Changes, campaign: Campaign) -> None:
    """It vanishes at once; the feeder deletes its rows a batch at a time."""
    changes.set(campaign, status=Status.IMPORTING, look_at=clock.now())


def send_test(actor: Actor, campaign_id: UUID, arguments: Arguments) -> Json:
    """The first recipient's message, to another phone. It is no part of the campaign's results."""
    campaign = get_campaign(actor, campaign_id)
    if (to := arguments.text("to", 64)) is None:
        raise missing("to")
    if not (first := rows.recipients(campaign, 1)):
        raise no_recipients()
    return notifications.notify(actor, rows.request_for(campaign, first[0], to))


def value_names(template: Template) -> list[str]:
    return [parameter.name for parameter in Layout(template.components, template.category).parameters]


def _lock_draft(actor: Actor, campaign_id: UUID) -> Campaign:
    campaign = get_campaign(actor, campaign_id, lock=True)
    if campaign.status != Status.DRAFT:
        raise Refusal("not_a_draft", _("Only a draft can be changed or discarded."))
    return campaign

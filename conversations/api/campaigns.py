"""The API of campaigns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated
from uuid import UUID

from annotated_types import MaxLen
from django.http import HttpResponseBase
from django.urls import URLPattern

from conversations.api.access import Need, Role
from conversations.api.base import ApiView, route
from conversations.api.openapi import CSV
from conversations.api.operations import operation
from conversations.file_responses import csv_response
from conversations.models import Campaign
from conversations.services.campaigns import controls, downloads, drafts, listing, resending
from conversations.services.campaigns.lookup import get_campaign
from conversations.services.campaigns.mapping import MappingField
from conversations.services.campaigns.representations import CampaignJson, campaign_json
from conversations.services.common.actors import Actor
from conversations.services.common.inputs import (
    Input,
    PageQuery,
    Time,
)
from conversations.services.sending.addressing import PhoneText
from conversations.services.sending.notifications import Acceptance
from conversations.services.spreadsheets.exports import Export

READ = Need(("read", "notify"), role=Role.SUPERVISOR)
SEND = Need(("notify",), role=Role.SUPERVISOR)
_ONE = "campaigns/{id}"


class Campaigns(ApiView):
    needs = {"GET": READ, "POST": SEND}

    @operation("List campaigns")
    def get(self, query: PageQuery) -> listing.CampaignPage:
        return listing.list_campaigns(self.actor, query)

    @operation("Create a campaign", 201)
    def post(self, body: drafts.NewCampaign) -> CampaignJson:
        return campaign_json(drafts.create(self.actor, body))


class OneCampaign(ApiView):
    needs = {"GET": READ, "DELETE": SEND}

    @operation("Get a campaign")
    def get(self, id: UUID) -> CampaignJson:
        return campaign_json(get_campaign(self.actor, id))

    @operation("Discard a draft")
    def delete(self, id: UUID) -> None:
        drafts.discard(self.actor, id)


class Rows(ApiView):
    needs = {"GET": READ}

    @operation("List the rows that were not reached")
    def get(self, id: UUID, query: listing.RowQuery) -> listing.RowPage:
        return listing.list_rows(self.actor, id, query)


@dataclass(frozen=True, kw_only=True)
class CampaignChange(Input):
    version: Annotated[str | None, MaxLen(64)] = None
    """The campaign's `version` as you read it. If it has changed, the answer is 409 `stale`."""


@dataclass(frozen=True)
class NewMapping(CampaignChange):
    mapping: MappingField | None = None
    skip_recent: bool | None = None
    """Leave out the rows that `recent_count` counts."""


@dataclass(frozen=True)
class NewTest(CampaignChange):
    to: PhoneText


@dataclass(frozen=True)
class CampaignTimes(CampaignChange):
    send_at: Time | None = None
    not_after: Time | None = None
    """No message goes after this time. By default, three days after the start."""


@dataclass(frozen=True)
class CampaignResend(CampaignChange, resending.RowChoice):
    not_after: Time | None = None
    """By default it stays or, once passed, becomes three days from now."""


class _Action(ApiView):
    needs = {"POST": SEND}


class Remap(_Action):
    @operation("Map the columns")
    def post(self, id: UUID, body: NewMapping) -> CampaignJson:
        return campaign_json(
            drafts.remap(self.actor, id, body.mapping, skip_recent=body.skip_recent, version=body.version)
        )


class SendTest(_Action):
    @operation("Send a test", 202)
    def post(self, id: UUID, body: NewTest) -> Acceptance:
        return drafts.send_test(self.actor, id, body.to, version=body.version)


class Start(_Action):
    @operation("Start a campaign", 202)
    def post(self, id: UUID, body: CampaignTimes) -> CampaignJson:
        return campaign_json(
            controls.start(self.actor, id, body.send_at, not_after=body.not_after, version=body.version)
        )


class Schedule(_Action):
    @operation("Change the times of a campaign")
    def post(self, id: UUID, body: CampaignTimes) -> CampaignJson:
        return campaign_json(
            controls.reschedule(self.actor, id, body.send_at, not_after=body.not_after, version=body.version)
        )


class Pause(_Action):
    @operation("Pause a campaign")
    def post(self, id: UUID, body: CampaignChange) -> CampaignJson:
        return campaign_json(controls.pause(self.actor, id, version=body.version))


class Cancel(_Action):
    @operation("Cancel a campaign")
    def post(self, id: UUID, body: CampaignChange) -> CampaignJson:
        return campaign_json(controls.cancel(self.actor, id, version=body.version))


class Resend(_Action):
    @operation("Send rows again", 202)
    def post(self, id: UUID, body: CampaignResend) -> CampaignJson:
        return campaign_json(
            resending.resend(self.actor, id, body, not_after=body.not_after, version=body.version)
        )


def _export(part: str, export: Callable[[Actor, Campaign], Export]) -> URLPattern:
    class Download(ApiView):
        needs = {"GET": READ}

        @operation(f"Download the {part} CSV", more_responses=CSV)
        def get(self, id: UUID) -> HttpResponseBase:
            return csv_response(export(self.actor, get_campaign(self.actor, id)))

    return route(f"{_ONE}/{part}", Download)


routes = [
    route("campaigns", Campaigns),
    route(_ONE, OneCampaign),
    route(_ONE + "/mapping", Remap),
    route(_ONE + "/test", SendTest),
    route(_ONE + "/start", Start),
    route(_ONE + "/schedule", Schedule),
    route(_ONE + "/pause", Pause),
    route(_ONE + "/cancel", Cancel),
    route(_ONE + "/rows", Rows),
    route(_ONE + "/resend", Resend),
    _export("rejected", downloads.rejected),
    _export("results", downloads.results),
]

from collections.abc import Callable
from uuid import UUID

from django.http import FileResponse, HttpResponse, HttpResponseBase
from django.urls import URLPattern
from rest_framework.request import Request

from conversations.api.access import Need, Role
from conversations.api.base import ApiView, no_content, route
from conversations.api.errors import json_response
from conversations.api.openapi import CSV, documented
from conversations.api.schemas import campaigns as schemas
from conversations.api.schemas.notifications import Acceptance
from conversations.models import Campaign
from conversations.services.campaigns import controls, downloads, drafts, representations, resending
from conversations.services.campaigns.lookup import get_campaign
from conversations.services.campaigns.representations import campaign_json
from conversations.services.common.actors import Actor
from conversations.services.common.arguments import Arguments

READ = Need(("read", "notify"), role=Role.SUPERVISOR)
SEND = Need(("notify",), role=Role.SUPERVISOR)
_ONE = "campaigns/{id}"


class Campaigns(ApiView):
    needs = {"GET": READ, "POST": SEND}

    @documented("List campaigns", schemas.CampaignPage, query=schemas.CampaignQuery)
    def get(self, request: Request) -> HttpResponse:
        return json_response(representations.list_campaigns(self.actor, self.query()))

    @documented("Create a campaign", schemas.Campaign, 201, body={"multipart/form-data": schemas.NewCampaign})
    def post(self, request: Request) -> HttpResponse:
        return json_response(campaign_json(drafts.create(self.actor, self.file(), self.form())), 201)


class OneCampaign(ApiView):
    needs = {"GET": READ, "DELETE": SEND}

    @documented("Get a campaign", schemas.Campaign)
    def get(self, request: Request, id: UUID) -> HttpResponse:
        return json_response(campaign_json(get_campaign(self.actor, id)))

    @documented("Discard a draft", None, 204)
    def delete(self, request: Request, id: UUID) -> HttpResponse:
        drafts.discard(self.actor, id)
        return no_content()


class Rows(ApiView):
    needs = {"GET": READ}

    @documented("List the rows that were not reached", schemas.RowPage, query=schemas.RowQuery)
    def get(self, request: Request, id: UUID) -> HttpResponse:
        return json_response(representations.list_rows(self.actor, id, self.query()))


class Trial(ApiView):
    needs = {"POST": SEND}

    @documented("Send a test", Acceptance, 202, body=schemas.NewTrial)
    def post(self, request: Request, id: UUID) -> HttpResponse:
        body = self.body()
        return json_response(drafts.send_test(self.actor, id, body, version=_version(body)), 202)


def _export(part: str, download: Callable[[Actor, Campaign], FileResponse]) -> URLPattern:
    class Export(ApiView):
        needs = {"GET": READ}

        @documented(f"Download the {part} CSV", None, also=CSV)
        def get(self, request: Request, id: UUID) -> HttpResponseBase:
            return download(self.actor, get_campaign(self.actor, id))

    return route(f"{_ONE}/{part}", Export)


def _action(
    name: str, summary: str, act: Callable[..., Campaign], body: type, status: int = 200
) -> URLPattern:
    """`act` takes the actor, the campaign's id, the body, and `version`."""

    class Action(ApiView):
        needs = {"POST": SEND}

        @documented(summary, schemas.Campaign, status, body=body)
        def post(self, request: Request, id: UUID) -> HttpResponse:
            given = self.body()
            return json_response(campaign_json(act(self.actor, id, given, version=_version(given))), status)

    return route(f"{_ONE}/{name}", Action)


def _version(body: Arguments) -> str | None:
    return body.text("version", 64)


def _start(actor: Actor, id: UUID, body: Arguments, version: str | None) -> Campaign:
    return controls.start(actor, id, body.time("send_at"), not_after=body.time("not_after"), version=version)


def _schedule(actor: Actor, id: UUID, body: Arguments, version: str | None) -> Campaign:
    return controls.reschedule(
        actor, id, body.time("send_at"), not_after=body.time("not_after"), version=version
    )


def _pause(actor: Actor, id: UUID, body: Arguments, version: str | None) -> Campaign:
    return controls.pause(actor, id, version=version)


def _cancel(actor: Actor, id: UUID, body: Arguments, version: str | None) -> Campaign:
    return controls.cancel(actor, id, version=version)


def _resend(actor: Actor, id: UUID, body: Arguments, version: str | None) -> Campaign:
    return resending.resend(actor, id, body, not_after=body.time("not_after"), version=version)


routes = [
    route("campaigns", Campaigns),
    route(_ONE, OneCampaign),
    _action("mapping", "Map the columns", drafts.remap, schemas.NewMapping),
    route(_ONE + "/test", Trial),
    _action("start", "Start a campaign", _start, schemas.NewStart, 202),
    _action("schedule", "Change the times of a campaign", _schedule, schemas.NewStart),
    _action("pause", "Pause a campaign", _pause, schemas.CampaignChange),
    _action("cancel", "Cancel a campaign", _cancel, schemas.CampaignChange),
    route(_ONE + "/rows", Rows),
    _action("resend", "Send rows again", _resend, schemas.CampaignResend, 202),
    _export("rejected", downloads.rejected),
    _export("results", downloads.results),
]

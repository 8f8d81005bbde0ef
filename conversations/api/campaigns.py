from collections.abc import Callable
from uuid import UUID

from django.http import HttpResponse, HttpResponseBase
from rest_framework.request import Request

from conversations.api.access import Need, Role
from conversations.api.base import ApiView, no_content, route
from conversations.api.errors import json_response
from conversations.api.openapi import CSV, documented
from conversations.api.schemas import campaigns as schemas
from conversations.api.schemas.notifications import Acceptance
from conversations.models import Campaign
from conversations.services.campaigns import controls, drafts, results

READ = Need(("read", "notify"), role=Role.SUPERVISOR)
SEND = Need(("notify",), role=Role.SUPERVISOR)


class Campaigns(ApiView):
    needs = {"GET": READ, "POST": SEND}

    @documented("List campaigns", schemas.CampaignPage, query=schemas.CampaignQuery)
    def get(self, request: Request) -> HttpResponse:
        return json_response(results.list_campaigns(self.actor, self.query()))

    @documented("Create a campaign", schemas.Campaign, 201, body={"multipart/form-data": schemas.NewCampaign})
    def post(self, request: Request) -> HttpResponse:
        return json_response(results.campaign_json(drafts.create(self.actor, self.file(), self.form())), 201)


class OneCampaign(ApiView):
    needs = {"GET": READ, "DELETE": SEND}

    @documented("Get a campaign", schemas.Campaign)
    def get(self, request: Request, id: UUID) -> HttpResponse:
        return json_response(results.campaign_json(controls.get_campaign(self.actor, id)))

    @documented("Discard a draft", None, 204)
    def delete(self, request: Request, id: UUID) -> HttpResponse:
        drafts.discard(self.actor, id)
        return no_content()


class Trial(ApiView):
    needs = {"POST": SEND}

    @documented("Send a test", Acceptance, 202, body=schemas.NewTrial)
    def post(self, request: Request, id: UUID) -> HttpResponse:
        return json_response(drafts.send_test(self.actor, id, self.body()), 202)


def _export(part: str) -> type[ApiView]:
    class Export(ApiView):
        needs = {"GET": READ}

        @documented(f"Download the {part} CSV", None, also=CSV)
        def get(self, request: Request, id: UUID) -> HttpResponseBase:
            return results.download(self.actor, id, part)

    return Export


def _action(
    summary: str, act: Callable[[ApiView, UUID], Campaign], status: int = 200, body: type | None = None
) -> type[ApiView]:
    class Action(ApiView):
        needs = {"POST": SEND}

        @documented(summary, schemas.Campaign, status, body=body)
        def post(self, request: Request, id: UUID) -> HttpResponse:
            return json_response(results.campaign_json(act(self, id)), status)

    return Action


_ONE = "campaigns/{id}"
routes = [
    route("campaigns", Campaigns),
    route(_ONE, OneCampaign),
    route(
        _ONE + "/mapping",
        _action(
            "Map the columns",
            lambda view, id: drafts.remap(view.actor, id, view.body()),
            body=schemas.NewMapping,
        ),
    ),
    route(_ONE + "/test", Trial),
    route(
        _ONE + "/start",
        _action(
            "Start a campaign",
            lambda view, id: controls.start(view.actor, id, view.body().time("send_at")),
            202,
            schemas.NewStart,
        ),
    ),
    route(_ONE + "/pause", _action("Pause a campaign", lambda view, id: controls.pause(view.actor, id))),
    route(_ONE + "/cancel", _action("Cancel a campaign", lambda view, id: controls.cancel(view.actor, id))),
    route(_ONE + "/rejected", _export("rejected")),
    route(_ONE + "/results", _export("results")),
]

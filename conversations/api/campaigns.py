from collections.abc import Callable
from uuid import UUID

from django.http import HttpResponse, HttpResponseBase
from rest_framework.request import Request

from conversations.api.access import Need, Role
from conversations.api.base import ApiView, no_content, route
from conversations.api.errors import json_response
from conversations.models import Campaign
from conversations.services.campaigns import controls, drafts, results

READ = Need(("read", "notify"), role=Role.SUPERVISOR)
SEND = Need(("notify",), role=Role.SUPERVISOR)


class Campaigns(ApiView):
    needs = {"GET": READ, "POST": SEND}

    def get(self, request: Request) -> HttpResponse:
        return json_response(results.list_campaigns(self.actor, self.query()))

    def post(self, request: Request) -> HttpResponse:
        return json_response(results.campaign_json(drafts.create(self.actor, self.file(), self.form())), 201)


class OneCampaign(ApiView):
    needs = {"GET": READ, "DELETE": SEND}

    def get(self, request: Request, id: UUID) -> HttpResponse:
        return json_response(results.campaign_json(controls.get_campaign(self.actor, id)))

    def delete(self, request: Request, id: UUID) -> HttpResponse:
        drafts.discard(self.actor, id)
        return no_content()


class Trial(ApiView):
    needs = {"POST": SEND}

    def post(self, request: Request, id: UUID) -> HttpResponse:
        return json_response(drafts.send_test(self.actor, id, self.body()), 202)


class Export(ApiView):
    needs = {"GET": READ}
    part = ""

    def get(self, request: Request, id: UUID) -> HttpResponseBase:
        return results.download(self.actor, id, self.part)


def _action(act: Callable[[ApiView, UUID], Campaign], status: int = 200) -> type[ApiView]:
    class Action(ApiView):
        needs = {"POST": SEND}

        def post(self, request: Request, id: UUID) -> HttpResponse:
            return json_response(results.campaign_json(act(self, id)), status)

    return Action


_ONE = "campaigns/{id}"
routes = [
    route("campaigns", Campaigns),
    route(_ONE, OneCampaign),
    route(_ONE + "/mapping", _action(lambda view, id: drafts.remap(view.actor, id, view.body()))),
    route(_ONE + "/test", Trial),
    route(
        _ONE + "/start",
        _action(lambda view, id: controls.start(view.actor, id, view.body().time("send_at")), 202),
    ),
    route(_ONE + "/pause", _action(lambda view, id: controls.pause(view.actor, id))),
    route(_ONE + "/cancel", _action(lambda view, id: controls.cancel(view.actor, id))),
    route(_ONE + "/rejected", Export, part="rejected"),
    route(_ONE + "/results", Export, part="results"),
]

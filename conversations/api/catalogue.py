from django.http import HttpResponse
from rest_framework.request import Request

from conversations.api import access
from conversations.api.base import ApiView, route
from conversations.api.errors import json_response
from conversations.api.openapi import documented
from conversations.api.schemas import catalogue as schemas
from conversations.services.templates import listing


class Templates(ApiView):
    needs = {"GET": access.READ_OR_NOTIFY}

    @documented("List templates", schemas.TemplatePage, query=schemas.TemplateQuery)
    def get(self, request: Request) -> HttpResponse:
        return json_response(listing.list_templates(self.actor, self.query()))


class Accounts(ApiView):
    needs = {"GET": access.Need(("read", "notify", "manage"))}

    @documented("List numbers", schemas.AccountPage)
    def get(self, request: Request) -> HttpResponse:
        return json_response(listing.list_accounts(self.actor))


routes = [route("whatsapp-templates", Templates), route("whatsapp-accounts", Accounts)]

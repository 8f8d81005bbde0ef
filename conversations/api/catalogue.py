"""The API's lists of templates and numbers."""

from conversations.api import access
from conversations.api.base import ApiView, route
from conversations.api.operations import operation
from conversations.services.templates import listing


class Templates(ApiView):
    needs = {"GET": access.READ_OR_NOTIFY}

    @operation("List templates")
    def get(self, query: listing.TemplateQuery) -> listing.TemplatePage:
        return listing.list_templates(self.actor, query)


class Accounts(ApiView):
    needs = {"GET": access.Need(("read", "notify", "manage"))}

    @operation("List numbers")
    def get(self) -> listing.AccountPage:
        return listing.list_accounts(self.actor)


routes = [route("whatsapp-templates", Templates), route("whatsapp-accounts", Accounts)]

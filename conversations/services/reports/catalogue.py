"""Every report, by name. Those that share a query are made together."""

from django.utils.translation import gettext as _

from conversations.services.common.actors import Actor
from conversations.services.common.refusals import NotFound
from conversations.services.reports import billing, delivery, service
from conversations.services.reports.periods import Period
from conversations.services.reports.tables import Table
from conversations.services.spreadsheets import exports

MAKERS = {
    "conversations": service.conversations,
    "times": service.conversations,
    "messages": service.messages,
    "templates": delivery.delivery,
    "campaigns": delivery.delivery,
    "failures": delivery.delivery,
    "billing-categories": billing.billing,
    "billing-keys": billing.billing,
    "billing-campaigns": billing.billing,
}


def report(name: str, period: Period) -> Table:
    if name not in MAKERS:
        raise NotFound(_("There is no such report. The reports are: %s.") % ", ".join(MAKERS))
    return next(table for table in MAKERS[name](period) if table.name == name)


def export(actor: Actor, name: str, period: Period) -> exports.Export:
    rows = report(name, period).with_headings()
    return exports.export(actor, period.tenant, f"{name} {period.first} {period.last}", rows)

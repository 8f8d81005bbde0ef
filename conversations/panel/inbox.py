"""The inbox page and its list."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from datetime import timedelta
from typing import Annotated, Any
from uuid import UUID

from django.db.models import Model
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.http import urlencode
from django.utils.translation import pgettext_lazy

from conversations import clock
from conversations.panel.access import PanelRequest, panel_view
from conversations.panel.conversation import opened_context
from conversations.panel.entrances import LAST_COMPANY_COOKIE
from conversations.panel.rows import load_rows
from conversations.services.common import representations
from conversations.services.common.inputs import (
    Between,
    read,
)
from conversations.services.inbox import colleagues, filters, updates
from conversations.services.inbox.filters import Inbox, Selection

PAGE = 40
MAX_ROWS = 200  # Each live update draws all the rows again, so further ones replace these.
VIEW_NAMES = {
    "needs": pgettext_lazy("view", "Needs a person"),
    "mine": pgettext_lazy("view", "Mine"),
    "unassigned": pgettext_lazy("view", "Unassigned"),
    "ai": pgettext_lazy("view", "With AI"),
    "closing": pgettext_lazy("view", "Window closing"),
    "failed": pgettext_lazy("view", "Failed"),
    "resolved": pgettext_lazy("view", "Resolved"),
    "all": pgettext_lazy("view", "All"),
}


@panel_view()
def inbox(request: PanelRequest, conversation_id: UUID | None = None) -> HttpResponse:
    context = {
        # Read first, so that what changes while the page is drawn comes as an update.
        "sequence": updates.latest_sequence(request.tenant.id),
        "now": clock.utc_timestamp(clock.now()),
        **_list_context(request),
    }
    if conversation_id:
        context |= opened_context(request, conversation_id)
    response = render(request, "panel/inbox.html", context)
    response.set_cookie(LAST_COMPANY_COOKIE, request.tenant.slug, max_age=timedelta(days=400), samesite="Lax")
    return response


@panel_view()
def conversation_list(request: PanelRequest) -> HttpResponse:
    return render(request, "panel/list/update.html", _list_context(request))


def _list_context(request: PanelRequest) -> dict[str, Any]:
    drawn_at = clock.tick()
    accounts = list(request.tenant.accounts.order_by("created_at"))
    labels, people = (
        list(request.tenant.labels.order_by("name")),
        list(colleagues.list_colleagues(request.actor)),
    )
    selection = _without_deleted(Selection.parse(request.GET), number=accounts, label=labels, assignee=people)
    box = Inbox(request.tenant, request.user, selection)
    skip = read(request.GET, "skip", Annotated[int | None, Between(0, 10**7)]) or 0
    wanted = read(request.GET, "rows", Annotated[int | None, Between(1, MAX_ROWS)]) or PAGE
    ids = box.ids(wanted + 1, skip)
    counts = box.counts()
    query = urlencode({name: value for name, value in asdict(selection).items() if value})
    return {
        "selection": selection,
        "query": query,
        "views": [{"key": key, "name": name, "count": counts[key]} for key, name in VIEW_NAMES.items()],
        "count_cap": filters.COUNT_CAP,
        "unread": counts["unread"],
        "rows": load_rows(request.tenant, box, ids[:wanted], query),
        "has_more": len(ids) > wanted,
        "more_rows": min(wanted + PAGE, MAX_ROWS) if wanted < MAX_ROWS else None,
        "skip": skip,
        "next_skip": skip + wanted,
        "accounts": accounts,
        "labels": labels,
        "colleagues": people,
        "drawn_at": drawn_at,
        "paused": [
            (account, representations.account_json(account)["error"])
            for account in accounts
            if account.paused_at
        ],
    }


def _without_deleted(selection: Selection, **options: Sequence[Model]) -> Selection:
    """A filter that its menu can no longer show would hide conversations unseen."""
    gone: dict[str, Any] = {
        name: None
        for name, rows in options.items()
        if getattr(selection, name) not in [row.pk for row in rows]
    }
    return replace(selection, **gone)

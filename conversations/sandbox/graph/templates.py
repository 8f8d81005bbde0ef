"""Listing, creating, editing and deleting templates."""

import base64
import time

from aiohttp import web

from conversations.sandbox import catalog
from conversations.sandbox.graph.access import arguments, authorize, select_fields, waba_id_of
from conversations.sandbox.identity import new_id
from conversations.sandbox.rules import template_design
from conversations.sandbox.rules.fields import require, text
from conversations.sandbox.state import Json, Waba, template_key
from conversations.sandbox.web import STATE, WEBHOOKS, answer

DAY = 24 * 3600
MOST_TEMPLATES = 6000


async def listing(request: web.Request) -> web.Response:
    state, query = request.app[STATE], request.query
    found = list(state.wabas[waba_id_of(request)].templates.values())
    for key in ("status", "category", "language"):
        if key in query:
            wanted = {value.strip('[]" ').lower() for value in query[key].split(",")}
            found = [template for template in found if template[key].lower() in wanted]
    found = [template for template in found if query.get("name", "") in template["name"]]
    limit = query.get("limit", "25")
    require(limit.isdecimal() and int(limit), "Param limit must be a positive number.")
    size = min(int(limit), state.config.template_page_size)
    cursors = [base64.urlsafe_b64encode(template["id"].encode()).decode().rstrip("=") for template in found]
    start, end = 0, size
    if cursor := query.get("after") or query.get("before"):
        require(cursor in cursors, "The cursor is not valid. Start again from the first page.", 131059)
        at = cursors.index(cursor)
        start, end = (at + 1, at + 1 + size) if query.get("after") else (max(at - size, 0), at)
    page: Json = {"data": [_shown(request, template) for template in found[start:end]]}
    if "summary" in query:
        page["summary"] = {
            "total_count": len(found),
            "message_template_count": len(found),
            "message_template_limit": MOST_TEMPLATES,
            "are_translations_complete": True,
        }
    if on_page := cursors[start:end]:
        page["paging"] = {"cursors": {"before": on_page[0], "after": on_page[-1]}}
        if end < len(found):
            page["paging"]["next"] = str(
                request.url.without_query_params("before").update_query(after=on_page[-1])
            )
    return answer(page)


async def create(request: web.Request) -> web.Response:
    state = request.app[STATE]
    waba = state.wabas[waba_id_of(request)]
    template = template_design.checked(await arguments(request), state.upload_handles)
    key = template_key(template["name"], template["language"])
    require(key not in waba.templates, "Content in this language already exists.")
    require(time.time() - waba.deleted_at.get(key, 0) > 30 * DAY, "A deleted name is blocked for 30 days.")
    require(len(waba.templates) < MOST_TEMPLATES, "The account has reached its limit of templates.")
    template["id"] = new_id()
    catalog.submit(state, request.app[WEBHOOKS], waba, template)
    return answer({key: template[key] for key in ("id", "status", "category")})


def describe(request: web.Request, waba: Waba, template: Json) -> web.Response:
    authorize(request, template["id"], request.app[STATE].numbers_of(waba.id))
    return answer(_shown(request, template))


async def edit(request: web.Request, waba: Waba, template: Json) -> web.Response:
    state = request.app[STATE]
    authorize(request, template["id"], state.numbers_of(waba.id))
    draft = {
        **template,
        **await arguments(request),
        "name": template["name"],
        "language": template["language"],
    }
    editable = template["status"] in ("APPROVED", "REJECTED", "PAUSED")
    require(editable, "Only approved, rejected or paused templates can be edited.")
    edited = template_design.checked(draft, state.upload_handles)
    if template["status"] == "APPROVED":
        require(edited["category"] == template["category"], "An approved template keeps its category.")
        rested = time.time() - waba.edited_at.get(template["id"], 0) > DAY
        require(rested, "An approved template can be edited once in 24 hours.")
        waba.edited_at[template["id"]] = time.time()
    catalog.submit(state, request.app[WEBHOOKS], waba, {**edited, "id": template["id"]})
    return answer(
        {"success": True, "id": template["id"], "name": edited["name"], "category": edited["category"]}
    )


async def delete(request: web.Request) -> web.Response:
    waba = request.app[STATE].wabas[waba_id_of(request)]
    given = await arguments(request)
    name, only = text(given, "name"), str(given.get("hsm_id", ""))
    keys = [
        key for key, found in waba.templates.items() if found["name"] == name and only in ("", found["id"])
    ]
    require(keys, "The message template was not found.")
    for key in keys:
        if waba.templates.pop(key)["status"] == "APPROVED":
            waba.deleted_at[key] = time.time()
    return answer({"success": True})


def _shown(request: web.Request, template: Json) -> Json:
    on_request = {"rejected_reason": "NONE", "quality_score": {"score": "UNKNOWN", "date": int(time.time())}}
    return select_fields(request, {**on_request, **template}, usual=template)

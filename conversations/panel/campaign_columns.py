"""The form in which a campaign's columns are chosen."""

from typing import Any

from django.http import QueryDict

from conversations.models import Campaign
from conversations.services.campaigns import mapping
from conversations.services.spreadsheets import sheets
from conversations.services.templates.representations import template_json

FIXED, JOINED = "fixed", "joined"  # The choices that are not a column


def context(campaign: Campaign, posted: QueryDict | None = None) -> dict[str, Any]:
    """With what was posted, after a refusal, so that nothing has to be typed again."""
    names, sources = mapping.value_names(campaign.template), mapping.sources_by_name(campaign)
    if posted:
        phone, fields = posted.get("phone"), _fields(posted)
    else:
        phone, fields = str(campaign.phone_column), [_field(campaign, sources.get(name)) for name in names]
    return {
        "text": template_json(campaign.template)["text"],
        "columns": _columns(campaign),
        "phone": phone,
        "values": [
            {"name": name, "choice": choice, "text": text}
            for name, (choice, text) in zip(names, fields, strict=False)
        ],
        "is_unsaved": bool(posted),
    }


def read(posted: QueryDict) -> dict[str, Any]:
    """The `mapping` argument."""
    return {
        "phone": _source(posted.get("phone", ""), ""),
        "parameters": [_source(*field) for field in _fields(posted)],
    }


def _columns(campaign: Campaign) -> list[dict[str, str]]:
    first = campaign.rows.order_by("number").first()
    columns = []
    for index, heading in enumerate(campaign.headings):
        example = sheets.cell_at(first.cells, index)[:30] if first else ""
        label = " · ".join(filter(None, [heading or sheets.column_letter(index), example]))
        columns.append(
            {"choice": str(index), "label": label, "name": mapping.column_name(campaign.headings, index)}
        )
    return columns


def _field(campaign: Campaign, source: mapping.Source | None) -> tuple[str, str]:
    if isinstance(source, list):
        return JOINED, mapping.source_json(campaign.headings, source)["text"]
    return (str(source), "") if isinstance(source, int) else (FIXED, source or "")


def _fields(posted: QueryDict) -> list[tuple[str, str]]:
    return list(zip(posted.getlist("column"), posted.getlist("fixed"), strict=False))


def _source(choice: str, text: str) -> object:
    if choice.isdecimal() and len(choice) < 4:
        return int(choice) + 1
    return {"text" if choice == JOINED else "value": text}

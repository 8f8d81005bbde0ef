"""The JSON of templates."""

from typing import Annotated, NotRequired

from typing_extensions import TypedDict

from conversations.models import Template
from conversations.services.common.representations import Id, about
from conversations.services.common.schemas import OneOf
from conversations.whatsapp.templates import Layout


class TemplateParameterJson(TypedDict):
    name: str
    component: Annotated[str, OneOf(["header", "body", "button"])]
    type: Annotated[str, OneOf(["text", "image", "video", "document", "url", "coupon_code", "code"])]


class FallbackTemplateJson(TypedDict):
    id: Id
    name: str
    language: str
    text: str
    parameters: list[TemplateParameterJson]


class TemplateJson(FallbackTemplateJson):
    status: str
    category: str
    waba_id: str
    sendable: bool
    unsupported: NotRequired[Annotated[list[str], about("The parts that we cannot fill.")]]


def template_json(template: Template) -> TemplateJson:
    layout = Layout(template.components, template.category)
    shown: TemplateJson = {
        "id": str(template.id),
        "name": template.name,
        "language": template.language,
        "status": template.status,
        "category": template.category,
        "waba_id": template.waba_id,
        "text": "\n".join(filter(None, [layout.header, layout.body, layout.footer])),
        "parameters": [{"name": p.name, "component": p.component, "type": p.type} for p in layout.parameters],
        "sendable": template.status == Template.APPROVED and not layout.unsupported,
    }
    if layout.unsupported:
        shown["unsupported"] = layout.unsupported
    return shown


def as_fallback(template: TemplateJson) -> FallbackTemplateJson:
    return {
        "id": template["id"],
        "name": template["name"],
        "language": template["language"],
        "text": template["text"],
        "parameters": template["parameters"],
    }

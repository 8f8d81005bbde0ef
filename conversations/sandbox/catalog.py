"""An account's templates: the ones it starts with, and their review."""

from conversations.sandbox.identity import new_id
from conversations.sandbox.state import Json, State, Waba, template_key
from conversations.sandbox.webhooks import Webhooks

REVIEW_SECONDS = 0.5


def replace_all(waba: Waba, templates: list[Json]) -> None:
    before, waba.templates = waba.templates, {}
    for template in templates:
        key = template_key(template["name"], template["language"])
        waba.templates[key] = {
            "status": "APPROVED",
            "category": "UTILITY",
            "parameter_format": "POSITIONAL",
            "components": [],
            **template,
            # Keeping the id makes a second listing look like an edit, not like a new template.
            "id": str(template.get("id") or before.get(key, {}).get("id") or new_id()),
        }


def find(state: State, template_id: str) -> tuple[Waba, Json] | None:
    for waba in state.wabas.values():
        for template in waba.templates.values():
            if template["id"] == template_id:
                return waba, template
    return None


def set_status(webhooks: Webhooks, waba: Waba, template: Json, event: str, reason: str = "NONE") -> None:
    # These events leave a template usable.
    usable = event in ("REINSTATED", "UNARCHIVED", "FLAGGED", "LOCKED")
    template["status"] = "APPROVED" if usable else event
    template["rejected_reason"] = reason if event == "REJECTED" else "NONE"
    value = {
        "event": event,
        "message_template_id": int(template["id"]) if template["id"].isdecimal() else template["id"],
        "message_template_name": template["name"],
        "message_template_language": template["language"],
        "message_template_category": template["category"],
        "reason": reason,
    }
    webhooks.post_to_waba(waba.id, "message_template_status_update", value)


def submit(state: State, webhooks: Webhooks, waba: Waba, template: Json) -> None:
    key = template_key(template["name"], template["language"])
    template["status"] = "PENDING"
    waba.templates[key] = template

    def decide(*verdict: str) -> None:
        if waba.templates.get(key) is template and template["status"] == "PENDING":
            set_status(webhooks, waba, template, *verdict)
            state.unsaved = True

    if state.config.template_review == "approve":
        webhooks.later(REVIEW_SECONDS, decide, "APPROVED")
    elif state.config.template_review == "reject":
        webhooks.later(REVIEW_SECONDS, decide, "REJECTED", "INVALID_FORMAT")


def starter_templates() -> list[Json]:
    def template(name: str, category: str, body: str, examples: list[str], *more: Json) -> Json:
        components = [{"type": "BODY", "text": body, "example": {"body_text": [examples]}}, *more]
        return {"name": name, "language": "es", "category": category, "components": components}

    def quick_replies(*labels: str) -> Json:
        return {"type": "BUTTONS", "buttons": [{"type": "QUICK_REPLY", "text": label} for label in labels]}

    return [
        template(
            "seguimiento",
            "UTILITY",
            "Hola {{1}}, tenemos novedades sobre tu consulta. Responde a este mensaje para continuar.",
            ["Ana"],
        ),
        template(
            "pedido_enviado",
            "UTILITY",
            "Hola {{1}}, tu pedido {{2}} ya está en camino. Te avisaremos cuando llegue.",
            ["Ana", "A-17"],
        ),
        template(
            "recordatorio_cita",
            "UTILITY",
            "Hola {{1}}, te recordamos tu cita del *{{2}}*. ¿Podrás asistir?",
            ["Ana", "lunes a las 10:00"],
            quick_replies("Confirmar", "Cambiar la fecha"),
        ),
        template(
            "promocion",
            "MARKETING",
            "Hola {{1}}, esta semana tienes un *20 % de descuento* en toda la tienda.",
            ["Ana"],
            {"type": "FOOTER", "text": "Responde BAJA para no recibir más promociones"},
            quick_replies("Me interesa"),
        ),
    ]

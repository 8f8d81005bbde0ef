"""What the demo's customers, agent and staff have said so far. Every name and number is invented."""

from dataclasses import dataclass, field
from typing import Any, Literal

DAY = 24 * 60
Who = Literal["customer", "ai", "staff", "back end", "note", "resolve"]


@dataclass(frozen=True)
class Step:
    who: Who
    minutes_ago: float
    text: str = ""
    more: dict[str, Any] = field(default_factory=dict)  # Arguments of the reply, or Meta's form of a message
    file: str = ""  # In files/
    quotes: int | None = None  # The step that a customer quotes or reacts to
    fails_with: int | None = None  # Meta's error code


@dataclass(frozen=True)
class Story:
    name: str
    phone: str
    steps: tuple[Step, ...]
    staff: str = "Demo"
    label: str = ""


def _shipped(minutes_ago: float, name: str, order: str, fails_with: int | None = None) -> Step:
    more = {"template": "pedido_enviado", "parameters": [name, order]}
    return Step("back end", minutes_ago, more=more, fails_with=fails_with)


COLLEAGUES = {"Lucía Paredes": "lucia@example.com", "Mateo Salazar": "mateo@example.com"}
LABELS = ("Reclamo", "Mayorista", "Facturación", "Envíos")
SAVED_REPLIES = {
    "hola": "¡Hola {name}! Gracias por escribir a Café Cumbre. ¿En qué te puedo ayudar?",
    "envíos": "Enviamos a todo el país en *24 a 48 horas*. Desde $ 30, el envío es gratis.",
    "horario": "Atendemos de lunes a sábado, de 8:00 a 18:00.",
    "factura": "Con gusto, {name}. ¿Me confirmas tu cédula o RUC y tu correo?",
    "gracias": "Gracias a ti, {name}. ¡Que disfrutes tu café! ☕",
}
_SHOP = {"latitude": -0.2034, "longitude": -78.4852, "location_name": "Café Cumbre La Floresta"}
_HANDOFF = "Pedido 4821: una funda de Loja 500 g llegó rota (envió foto). Pide reposición antes del viernes."

STORIES = (
    Story("Valentina Cedeño", "+593990000014", label="Reclamo", steps=(
        _shipped(DAY + 95, "Valentina", "4821"),
        Step("customer", 19, more={"type": "audio", "audio": {"voice": True}}, file="voice-note.ogg"),
        Step("customer", 18, "Así llegó 😕 ¿Me la reponen antes del viernes?", {"type": "image"}, "torn-bag.jpg"),
        Step("ai", 17.8, "Lo siento mucho, Valentina. Ya le paso tu caso a una persona del equipo para *reponerla sin costo*.",
             {"handoff": True, "handoff_note": _HANDOFF}),
    )),
    Story("Rosa Quishpe", "+593990000011", label="Facturación", steps=(
        _shipped(3 * DAY, "Rosa", "4790"),
        Step("customer", 26 * 60, "Buenas tardes, ¿ya tienen la factura de mi pedido 4790?", quotes=0),
    )),
    Story("Andrés Muñoz", "+593990000012", steps=(
        Step("customer", 44, "Hola, pagué el pedido 4815 con tarjeta esta mañana"),
        Step("customer", 42, "Me cobraron dos veces. Quiero hablar con una persona."),
    )),
    Story("Camila Vera", "+593990000013", steps=(Step("customer", 6, "Hola, ¿hacen envíos a Cuenca?"),)),
    Story("Jorge Andrade", "+593990000015", label="Envíos", steps=(
        Step("customer", 22 * 60 + 41, "Buenas, me cambié de casa. ¿Pueden mandar mi suscripción aquí?"),
        Step("customer", 22 * 60 + 40, more={"type": "location", "location": {
            "latitude": -0.1967, "longitude": -78.4331, "name": "Parque de Cumbayá", "address": "Cumbayá, Quito"}}),
    )),
    Story("Patricia León", "+593990000016", label="Mayorista", steps=(
        Step("customer", 75, "Buen día, le escribo del Hotel Mirador, en Baños. Necesitamos 20 kg al mes."),
        Step("staff", 71, "¡Buen día, Patricia! Con gusto. Desde 15 kg tiene *precio de mayorista* y envío gratis."),
        Step("staff", 68, more={"message_type": "document", "caption": "Aquí tiene la proforma."}, file="proforma.pdf"),
        Step("customer", 31, more={"type": "reaction", "reaction": {"emoji": "👍"}}, quotes=2),
        Step("customer", 30, "Perfecto, lo reviso con gerencia y le confirmo mañana."),
        Step("staff", 28, "Listo, quedo pendiente. ¡Gracias!"),
        Step("note", 27, "Si confirma, ofrecerle el molino en préstamo."),
    )),
    Story("Diego Ortega", "+593990000017", steps=(
        Step("customer", 13, "¿A qué hora cierran hoy?"),
        Step("ai", 12.9, "¡Hola, Diego! Hoy atendemos hasta las *18:00*."),
        Step("customer", 12, "¿Y dónde quedan?"),
        Step("ai", 11.9, more={"message_type": "location", "address": "La Floresta, Quito", **_SHOP}),
    )),
    Story("Sofía Játiva", "+593990000018", steps=(
        Step("customer", 54, "Hola! Qué café me recomiendan para prensa francesa?"),
        Step("ai", 53.8, "Te recomiendo el *Loja tueste medio* en molienda gruesa: sabe a _panela y cacao_. La funda de 500 g cuesta $ 11,50."),
    )),
    Story("Martín Espinoza", "+593990000019", staff="Lucía Paredes", label="Facturación", steps=(
        Step("customer", 190, "¿Me pueden cambiar la factura a nombre de mi empresa?"),
        Step("staff", 184, "Claro, Martín. Ya la emitimos de nuevo y está en tu correo."),
        Step("customer", 180, "Recibida, mil gracias 🙌"),
        Step("resolve", 178),
    )),
    Story("Elena Castro", "+593990000020", staff="Mateo Salazar", label="Envíos", steps=(
        Step("customer", 38, "Mi pedido figura como entregado, pero no me ha llegado nada"),
        Step("staff", 35, "Hola, Elena. Ya lo estoy consultando con el repartidor."),
        Step("customer", 9, "¿Alguna novedad?"),
    )),
    Story("", "+593990000021", steps=(_shipped(24, "Gabriel", "4833", fails_with=131026),)),
)  # fmt: skip

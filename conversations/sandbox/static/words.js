// Each entry is [English, Spanish].
const WORDS = {
  intro: ["Write as a customer and see what the customer gets. Nothing here reaches WhatsApp.", "Escribe como cliente y mira lo que recibe. Nada de esto llega a WhatsApp."],
  number: ["Business number", "Número de la empresa"],
  noNumber: ["No number yet", "Aún no hay números"],
  customer: ["You are", "Tú eres"],
  newCustomer: ["A new customer", "Un cliente nuevo"],
  name: ["Name", "Nombre"],
  phone: ["Phone", "Teléfono"],
  phoneHint: ["Leave it empty for a customer whose phone Meta withholds.", "Déjalo vacío para un cliente cuyo teléfono Meta no revela."],
  noPhone: ["no phone", "sin teléfono"],
  username: ["Username (optional)", "Usuario (opcional)"],
  callbackUrl: ["Callback URL", "URL del webhook"],
  save: ["Save", "Guardar"],
  noCallback: ["No URL, so no webhooks are posted.", "Sin URL no se envían webhooks."],
  allAnswered: ["No webhook is waiting.", "No hay webhooks pendientes."],
  retrying: ["Webhooks being retried:", "Webhooks en reintento:"],
  offline: ["The sandbox is not answering.", "El sandbox no responde."],
  chat: ["Chat", "Chat"],
  emptyChat: ["Say “Hola” to start the conversation.", "Escribe «Hola» para empezar la conversación."],
  typing: ["typing…", "escribiendo…"],
  message: ["Message", "Mensaje"],
  send: ["Send", "Enviar"],
  attach: ["Attach a file", "Adjuntar un archivo"],
  sendLocation: ["Share a location", "Compartir una ubicación"],
  latitude: ["Latitude", "Latitud"],
  longitude: ["Longitude", "Longitud"],
  place: ["Place", "Lugar"],
  share: ["Share", "Compartir"],
  cancel: ["Cancel", "Cancelar"],
  reply: ["Reply", "Responder"],
  react: ["React with", "Reaccionar con"],
  read: ["Read", "Leído"],
  shareContact: ["Share contact info", "Compartir mi contacto"],
  window: ["24-hour window", "Ventana de 24 horas"],
  windowOpen: ["Open until", "Abierta hasta el"],
  windowClosed: ["Closed: only templates get through.", "Cerrada: solo pasan las plantillas."],
  age: ["Age it by 25 hours", "Adelantar 25 horas"],
  faults: ["Rehearse a fault", "Ensayar un fallo"],
  faultKind: ["What goes wrong", "Qué falla"],
  faultCode: ["Meta's error", "Error de Meta"],
  faultCount: ["How often", "Cuántas veces"],
  once: ["Once", "Una vez"],
  fiveTimes: ["Five times", "Cinco veces"],
  untilCleared: ["Until cleared", "Hasta quitarlo"],
  addFault: ["Add fault", "Añadir fallo"],
  clearFaults: ["Clear all", "Quitar todos"],
  sends: ["Latest sends", "Últimos envíos"],
  noSends: ["None yet.", "Todavía ninguno."],
  "outcome.delivered": ["delivered", "entregado"],
  "outcome.refused": ["refused", "rechazado"],
  "outcome.failed": ["failed", "fallido"],
  "outcome.lost": ["lost", "perdido"],
  "fault.error": ["Send is refused", "Envío rechazado"],
  "fault.failed_receipt": ["Accepted, then fails", "Aceptado y luego falla"],
  "fault.timeout": ["Delivered, never answered", "Entregado, sin respuesta"],
  "fault.lost": ["Lost, never answered", "Perdido, sin respuesta"],
  "fault.server_error": ["Unexplained server error", "Error 500 sin explicación"],
  "fault.disconnect": ["Connection drops", "Se corta la conexión"],
  "fault.media_error": ["File transfer fails", "Falla la transferencia de un archivo"],
  "fault.media_corrupt": ["File arrives corrupt", "El archivo llega dañado"],
  "fault.media_expired": ["File link has expired", "El enlace del archivo caducó"],
  "code.131026": ["Undeliverable", "No se puede entregar"],
  "code.131047": ["Window closed", "Ventana cerrada"],
  "code.190": ["Token expired", "Token caducado"],
  "code.131042": ["Payment problem", "Problema de pago"],
  "code.130429": ["Number too fast", "Límite del número"],
  "code.131056": ["Too fast to one user", "Límite por cliente"],
  "code.131016": ["Service unavailable", "Servicio no disponible"],
  "code.131050": ["Stopped marketing", "No quiere marketing"],
  "code.131053": ["Media refused", "Archivo rechazado"],
  "code.132015": ["Template paused", "Plantilla en pausa"],
};

export const language = navigator.language.startsWith("es") ? "es" : "en";

export const t = (key) => WORDS[key]?.[language === "es" ? 1 : 0] ?? key;

/** The [value, label] pairs of a group such as "fault". */
export const group = (name) =>
  Object.keys(WORDS)
    .filter((key) => key.startsWith(`${name}.`))
    .map((key) => [key.slice(name.length + 1), t(key)]);

export function translatePage() {
  document.documentElement.lang = language;
  for (const node of document.querySelectorAll("[data-words]")) node.textContent = t(node.dataset.words);
  for (const node of document.querySelectorAll("[data-label]")) node.ariaLabel = t(node.dataset.label);
  for (const node of document.querySelectorAll("button[data-label]")) node.title = node.ariaLabel;
}

// A sound and a desktop notice for what needs a person. Each browser keeps its own choice.

import { toast } from "../shell.js";
import { open } from "./navigation.js";
import { $, $$, inbox, on, openId } from "./page.js";

const isOn = (name) => $(`#alerts-menu [name="${name}"]`).checked;
let audio;

export function alertOf(alerts) {
  const unseen = alerts.filter((alert) => !document.hasFocus() || alert.id !== openId());
  if (unseen.length && isOn("sound")) chime();
  if (document.hasFocus() || !isOn("desktop")) return;
  for (const { id, title, body } of unseen) {
    const notice = new Notification(title, { body, tag: id });
    notice.addEventListener("click", () => {
      focus();
      open(id);
    });
  }
}

function chime() {
  audio ??= new AudioContext();
  audio.resume();
  for (const [frequency, delay] of [[784, 0], [1047, 0.12]]) {
    const [tone, volume, start] = [new OscillatorNode(audio, { frequency }), new GainNode(audio), audio.currentTime + delay];
    volume.gain.setValueAtTime(0.12, start).exponentialRampToValueAtTime(0.001, start + 0.4);
    tone.connect(volume).connect(audio.destination);
    tone.start(start);
    tone.stop(start + 0.4);
  }
}

for (const box of $$("#alerts-menu input")) box.checked = localStorage.getItem(`alert:${box.name}`) === "true";
on("change", "#alerts-menu input", async (box) => {
  if (box.checked && box.name === "sound") chime();
  if (box.checked && box.name === "desktop" && (await window.Notification?.requestPermission()) !== "granted") {
    box.checked = false;
    toast(inbox.dataset.blocked, "error");
  }
  localStorage.setItem(`alert:${box.name}`, box.checked);
});

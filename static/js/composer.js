// The message box. It is emptied only once the server has accepted what it holds, and a reload keeps it.

import { Tray } from "./tray.js";

export class Composer {
  #attempt = { text: null, key: null };
  #sending = false;

  // `deliver(text, key, files)` rejects with the reason when the message was not taken.
  constructor(form, refusal, deliver) {
    Object.assign(this, { form, refusal, deliver, box: form.elements.message });
    this.tray = new Tray(form, (reason) => this.refuse(reason));
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.#send();
    });
    this.box.addEventListener("keydown", (event) => {
      // Safari ends a composition before its Enter arrives, and marks that key only by 229.
      if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
      event.preventDefault();
      this.#send();
    });
    this.box.addEventListener("input", () => this.#changed());
    this.box.value ||= sessionStorage.getItem(form.dataset.draft) ?? "";
    form.elements.send.disabled = false; // Until now, the browser would have posted the form itself.
    this.#changed();
    this.focus();
  }

  ask(text) {
    this.box.value = text;
    this.#send();
  }

  refuse(reason) {
    this.refusal.textContent = reason;
    this.refusal.hidden = !reason;
  }

  focus() {
    // On a phone, the keyboard would cover the answer.
    if (matchMedia("(pointer: coarse)").matches) return;
    this.box.focus();
    this.box.setSelectionRange(this.box.value.length, this.box.value.length);
  }

  async #send() {
    const typed = this.box.value;
    const text = typed.trim();
    const { files } = this.tray;
    if (!(text || files.length) || this.#sending) return;
    const [length, limit] = [[...text].length, Number(this.form.dataset.limit)];
    if (length > limit) {
      const count = (number) => number.toLocaleString("en");
      return this.refuse(`The message has ${count(length)} characters. The limit is ${count(limit)}.`);
    }
    // The same message goes again under the same key, so the server takes it once.
    if (this.#attempt.text !== text || this.#attempt.files !== files) this.#attempt = { text, files, key: newKey() };
    this.form.ariaBusy = this.#sending = true;
    this.refuse("");
    try {
      await this.deliver(text, this.#attempt.key, files);
      this.tray.remove(files);
      this.#attempt = { text: null, key: null };
      if (this.box.value.startsWith(typed)) this.box.value = this.box.value.slice(typed.length);
    } catch (error) {
      this.refuse(error.message);
    } finally {
      this.form.ariaBusy = this.#sending = false;
      this.#changed();
    }
  }

  #changed() {
    const { draft } = this.form.dataset;
    if (this.box.value) sessionStorage.setItem(draft, this.box.value);
    else sessionStorage.removeItem(draft);
    this.box.style.height = "auto";
    this.box.style.height = `${this.box.scrollHeight}px`;
  }
}

// `randomUUID` is missing where the site is served without TLS.
function newKey() {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

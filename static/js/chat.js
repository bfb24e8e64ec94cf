// Joins the chat page's parts.

import { replyOf } from "./blocks.js";
import { Composer } from "./composer.js";
import { handleRatings } from "./rating.js";
import { ChatSocket } from "./socket.js";
import { Transcript } from "./transcript.js";

const WAITING = "Not sent: a request is waiting for you. Use its buttons above, or send this again to decline it.";

const element = (id) => document.getElementById(id);

document.querySelector(".conversations [aria-current]")?.scrollIntoView({ block: "nearest" });

if (element("transcript")) openConversation();
else openWelcome();

// For a first message, and for one with files. Gives the conversation's address.
async function post(text, key, files) {
  const form = element("composer");
  const fields = new FormData(form);
  // In the form, the token would mark a resend as a second click. `key` sees to that here.
  const headers = { "X-CSRFToken": fields.get("csrfmiddlewaretoken") };
  fields.delete("csrfmiddlewaretoken");
  fields.set("message", text);
  fields.set("key", key);
  for (const file of files) fields.append("attachments", file);
  const body = files.length ? fields : new URLSearchParams(fields);
  const response = await fetch(form.action, { method: "POST", headers, body, redirect: "manual" }).catch(() => {
    throw new Error("The server cannot be reached. It is safe to try again.");
  });
  if (response.status >= 500) throw new Error("The server failed. It is safe to try again.");
  if (response.status === 404) throw new Error("Not sent: this conversation is gone.");
  if (response.status === 409) throw new Error("Not sent: you are no longer a member of this workspace.");
  const saysWhy = response.ok || [413, 429].includes(response.status);
  if (!saysWhy) throw new Error("Not sent, because you were signed out. Copy it, and reload the page.");
  const { url, error } = await response.json();
  if (error) throw new Error(error.message);
  return url;
}

function openWelcome() {
  const composer = new Composer(element("composer"), element("refusal"), async (...message) => {
    location.assign(await post(...message));
  });
  for (const button of document.querySelectorAll(".suggestion")) {
    button.addEventListener("click", () => composer.ask(button.textContent));
  }
}

function openConversation() {
  const [log, stop, connection] = ["transcript", "stop", "connection"].map(element);
  const transcript = new Transcript(log, element("scroller"), element("latest"));
  const showStop = () => (stop.hidden = !transcript.workingRun);
  const socket = new ChatSocket({
    address: () => `${log.dataset.socket}?after=${transcript.lastFinishedRun ?? ""}`,
    onTurn(turn) {
      transcript.show(turn);
      showStop();
    },
    onState(trouble) {
      connection.textContent = trouble;
      connection.hidden = !trouble;
    },
  });
  let warnedOf = null;
  const composer = new Composer(element("composer"), element("refusal"), async (message, key, files) => {
    const card = [...log.querySelectorAll(".request.open form[data-token]")].at(-1);
    const token = card?.dataset.token;
    const isAnswer = card?.elements.answer && !files.length;
    transcript.follow();
    if (card && !isAnswer && warnedOf !== `${token} ${key}`) {
      warnedOf = `${token} ${key}`;
      throw new Error(WAITING);
    }
    if (isAnswer) await socket.send({ type: "answer", token, answer: message });
    else await (files.length ? post(message, key, files) : socket.send({ type: "message", message, key }));
    transcript.follow();
  });

  async function act(frame, buttons) {
    composer.refuse("");
    for (const button of buttons) button.disabled = true;
    await socket.send(frame).catch((error) => composer.refuse(error.message));
    for (const button of buttons) button.disabled = false;
    composer.focus();
  }

  handleRatings(log, (message) => composer.refuse(message));
  showStop();
  stop.addEventListener("click", () => act({ type: "stop", run_id: transcript.workingRun }, [stop]));
  log.addEventListener("click", ({ target }) => {
    if (target.matches(".retry")) act({ type: "retry", run_id: target.closest(".turn").dataset.run }, [target]);
  });
  log.addEventListener("submit", (event) => {
    event.preventDefault();
    act(replyOf(event), event.target.querySelectorAll("button"));
  });
}

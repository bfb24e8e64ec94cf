// Follows a performance. A beat's words stream in by socket, and all else is drawn by the server.

import { WORKING, morphChildren, replyOf, showBlocks, showSource } from "./blocks.js";
import { ChatSocket } from "./socket.js";

const [page, trouble] = ["performance", "trouble"].map((id) => document.getElementById(id));
const turns = new Map(); // Each run as the socket last told of it, with all its blocks.
let drawing = null;
let stale = false;

function say(text) {
  trouble.textContent = text;
  trouble.hidden = !text;
}

function showWorking() {
  for (const [run, turn] of turns) {
    const place = page.querySelector(`[data-run="${run}"]`);
    if (WORKING.includes(turn.status) && WORKING.includes(place?.dataset.status)) showBlocks(place, turn);
  }
}

async function redraw() {
  while (stale) {
    stale = false;
    const response = await fetch(location.pathname, { redirect: "manual" }).catch(() => null);
    if (!response?.ok) {
      stale = !response || response.status >= 500; // The socket tells of any other cause.
      await new Promise((resolve) => setTimeout(resolve, 2000));
      continue;
    }
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    morphChildren(page, document.importNode(fresh.getElementById("performance"), true));
    showWorking();
  }
  drawing = null;
}

function take(news) {
  const known = turns.get(news.run_id);
  turns.set(news.run_id, { ...news, changed: { ...known?.changed, ...news.changed } });
  showWorking();
  if (known?.status === news.status && WORKING.includes(news.status)) return;
  stale = true;
  drawing ??= redraw();
}

page.addEventListener("click", (event) => showSource(page, event));

if (page.dataset.socket) {
  const socket = new ChatSocket({ address: () => page.dataset.socket, onTurn: take, onState: say });
  page.addEventListener("submit", async (event) => {
    if (!event.target.dataset.token) return;
    event.preventDefault();
    const [frame, buttons] = [replyOf(event), event.target.querySelectorAll("button")];
    say("");
    for (const button of buttons) button.disabled = true;
    await socket.send(frame).catch((error) => say(error.message));
    for (const button of buttons) button.disabled = false;
  });
}

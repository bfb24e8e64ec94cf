// Shows reminders as they arrive, on whichever page is open.

const SIGNED_OUT = 4403;
const LONGEST_WAIT = 30000;

const toasts = document.getElementById("reminder-toasts");
const count = document.getElementById("unread");
const since = Date.parse(toasts.dataset.since);
const shown = new Map();
let failures = 0;

function connect() {
  const url = new URL(toasts.dataset.socket, location.href);
  url.protocol = url.protocol.replace("http", "ws");
  const socket = new WebSocket(url);
  socket.onmessage = ({ data }) => {
    failures = 0;
    update(JSON.parse(data));
  };
  socket.onclose = ({ code }) => {
    if (code === SIGNED_OUT) return;
    const wait = Math.min(1000 * 2 ** failures++, LONGEST_WAIT);
    setTimeout(connect, wait * (0.5 + Math.random() / 2));
  };
}

function update({ unread, latest }) {
  const fresh = latest.filter((each) => !shown.has(each.id) && Date.parse(each.delivered_at) >= since);
  if (fresh.length || count.textContent !== String(unread)) {
    document.body.dispatchEvent(new Event("inbox-changed"));
  }
  count.textContent = unread;
  count.hidden = !unread;
  // A toast has no timer, since its person may be away. It goes once read, or pushed out by newer ones.
  for (const [id, toast] of shown) if (!latest.some((each) => each.id === id)) toast.remove();
  fresh.reverse().forEach(show);
}

function show({ id, content, late }) {
  const toast = document.getElementById("reminder-toast").content.firstElementChild.cloneNode(true);
  toast.querySelector("small").textContent = late ? "Late reminder" : "Reminder";
  toast.querySelector("span").textContent = content;
  toast.querySelector("button").onclick = () => toast.remove();
  shown.set(id, toast);
  toasts.prepend(toast);
}

connect();

// A conversation's socket, which comes back by itself for as long as the person may hold it.

const LONGEST_WAIT = 5000;
const ENDINGS = {
  4403: "You are no longer signed in to this workspace. Reload the page to sign in.",
  4404: "This conversation was deleted, or is no longer yours to see.",
};

export class ChatSocket {
  #socket;
  #replies = []; // The server replies to each frame, in order.
  #failures = 0;
  #ended = "";

  // `address()` is asked at each connection. `onState` gets what is wrong, or "".
  constructor({ address, onTurn, onState }) {
    Object.assign(this, { address, onTurn, onState });
    this.#connect();
  }

  // Resolves once the server has accepted the frame, and rejects with the reason if it has not.
  async send(frame) {
    if (this.#socket.readyState === WebSocket.CONNECTING) await this.#socket.settled;
    if (this.#socket.readyState !== WebSocket.OPEN) {
      throw new Error(this.#ended || "Not sent, because the server cannot be reached. Try again in a moment.");
    }
    return new Promise((resolve, reject) => {
      this.#replies.push({ resolve, reject });
      this.#socket.send(JSON.stringify(frame));
    });
  }

  #connect() {
    const url = new URL(this.address(), location.href);
    url.protocol = url.protocol.replace("http", "ws");
    const socket = (this.#socket = new WebSocket(url));
    const openedAt = Date.now();
    socket.settled = new Promise((resolve) => {
      socket.addEventListener("open", resolve);
      socket.addEventListener("close", resolve);
    });
    socket.onopen = () => this.onState("");
    socket.onmessage = ({ data }) => this.#receive(JSON.parse(data));
    socket.onclose = ({ code }) => {
      if (Date.now() - openedAt > LONGEST_WAIT) this.#failures = 0;
      this.#closed(code);
    };
  }

  #receive(message) {
    if (message.type === "turn") this.onTurn(message);
    if (message.type === "accepted") this.#replies.shift().resolve();
    if (message.type === "error") this.#replies.shift().reject(new Error(message.error.message));
  }

  async #closed(code) {
    const lost = ENDINGS[code] ?? "The connection broke before the server replied. It is safe to try again.";
    for (const { reject } of this.#replies.splice(0)) reject(new Error(lost));
    this.#ended = ENDINGS[code] ?? (this.#failures ? await whyRefused() : "");
    if (this.#ended) return this.onState(this.#ended);
    if (this.#failures) this.onState("The connection is lost. Trying again…");
    const wait = Math.min(300 * 2 ** this.#failures++, LONGEST_WAIT);
    setTimeout(() => this.#connect(), wait * (0.5 + Math.random() / 2));
  }
}

// A browser does not tell a refused socket from a server that is down, but the page's status does.
async function whyRefused() {
  const response = await fetch(location.pathname, { method: "HEAD", redirect: "manual" }).catch(() => null);
  if (response?.type === "opaqueredirect") return ENDINGS[4403];
  return ENDINGS[4000 + response?.status] ?? "";
}

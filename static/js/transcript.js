// Puts the server's blocks on the page, and keeps the end in view for a reader who is there.

const WORKING = ["queued", "running"];
const ACTIVE = [...WORKING, "paused"];
const NEAR = 48;

export class Transcript {
  #following = true;
  #top = 0;

  constructor(element, scroller, latestButton) {
    Object.assign(this, { element, scroller, latestButton });
    scroller.addEventListener("scroll", () => this.#scrolled());
    latestButton.addEventListener("click", () => this.follow());
    // What someone unfolds should stay where they are looking.
    element.addEventListener("click", ({ target }) => {
      if (target.closest("summary") && !this.workingRun) this.#following = false;
    });
    element.addEventListener("click", (event) => this.#showSource(event));
    const resizes = new ResizeObserver(() => (this.#following ? this.follow() : this.#scrolled()));
    resizes.observe(element);
    resizes.observe(scroller);
  }

  get workingRun() {
    return this.#turns.find((turn) => WORKING.includes(turn.status))?.run;
  }

  get lastFinishedRun() {
    return this.#turns.findLast((turn) => !ACTIVE.includes(turn.status))?.run;
  }

  get #turns() {
    return [...this.element.children].map((turn) => turn.dataset);
  }

  follow() {
    this.#following = true;
    this.scroller.scrollTop = this.scroller.scrollHeight;
    this.#scrolled();
  }

  // `order` names every block of the turn, and `changed` holds the HTML of some.
  show({ run_id, status, order, changed }) {
    this.#scrolled(); // A scroll's own event may come only after the page has grown.
    const turn = childWith(this.element, "run", run_id, "article");
    turn.className = "turn";
    turn.dataset.status = status;
    turn.ariaBusy = WORKING.includes(status);
    for (const block of [...turn.children]) {
      if (!order.includes(block.dataset.key)) block.remove();
    }
    order.forEach((key, place) => {
      const block = childWith(turn, "key", key, "div");
      if (turn.children[place] !== block) turn.children[place].before(block);
      if (changed[key] && changed[key].version !== block.dataset.version) {
        const fresh = document.createElement("template");
        fresh.innerHTML = changed[key].html;
        morphChildren(block, fresh.content);
        block.dataset.version = changed[key].version;
      }
    });
  }

  // Some servers give calls the same ids in each turn, so it is the last one above the figure.
  #showSource(event) {
    const figure = event.target.closest("a.figure[href^='#']");
    if (!figure) return;
    event.preventDefault();
    const above = (call) => call.compareDocumentPosition(figure) & Node.DOCUMENT_POSITION_FOLLOWING;
    const call = [...this.element.querySelectorAll(`[id='${figure.hash.slice(1)}']`)].findLast(above);
    if (!call) return;
    this.#following = false;
    call.open = true;
    call.querySelector("summary").focus({ preventScroll: true });
    call.scrollIntoView({ block: "nearest" });
  }

  #scrolled() {
    const { scrollTop, scrollHeight, clientHeight } = this.scroller;
    const below = scrollHeight - scrollTop - clientHeight;
    if (scrollTop < this.#top && below > 2) this.#following = false;
    else if (below < (scrollTop > this.#top ? NEAR : 2)) this.#following = true;
    this.#top = scrollTop;
    this.latestButton.hidden = this.#following || below < NEAR;
  }
}

function childWith(parent, name, value, tag) {
  let child = [...parent.children].find((each) => each.dataset[name] === value);
  if (!child) {
    child = parent.appendChild(document.createElement(tag));
    child.dataset[name] = value;
  }
  return child;
}

// Changes only what differs, so that focus, a selection and an unfolded block all survive.
function morphChildren(parent, model) {
  const wanted = [...model.childNodes];
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
  wanted.forEach((fresh, place) => {
    const old = parent.childNodes[place];
    if (!old) parent.append(fresh);
    else if (old.isEqualNode(fresh)) return;
    else if (old instanceof Element && sameTag(old, fresh)) morphChildren(old, fresh);
    else old.replaceWith(fresh);
  });
}

function sameTag(old, fresh) {
  const bare = old.cloneNode();
  bare.removeAttribute("open");
  return bare.isEqualNode(fresh.cloneNode());
}

// Puts the server's blocks on the page, and keeps the end in view for a reader who is there.

import { WORKING, childWith, showBlocks, showSource } from "./blocks.js";
import { addRating } from "./rating.js";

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
    element.addEventListener("click", (event) => {
      if (showSource(element, event)) this.#following = false;
    });
    element.addEventListener("htmx:beforeSwap", () => this.#keepPlace());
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

  show(news) {
    this.#scrolled(); // A scroll's own event may come only after the page has grown.
    const turn = childWith(this.element, "run", news.run_id, "article");
    turn.className = "turn";
    addRating(turn);
    showBlocks(turn, news);
  }

  // Earlier turns are about to go in above, and the reader stays with the one that was first.
  #keepPlace() {
    const first = this.element.firstElementChild;
    const { top } = first.getBoundingClientRect();
    this.#following = false;
    requestAnimationFrame(() => {
      first.tabIndex = -1;
      first.focus({ preventScroll: true });
      this.scroller.scrollTop += first.getBoundingClientRect().top - top;
    });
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

// Puts the server's HTML in place, changing no more than it must.

export const WORKING = ["queued", "running"];

// `order` names every block of the turn, and `changed` holds the HTML of some.
export function showBlocks(turn, { status, order, changed }) {
  turn.dataset.status = status;
  turn.ariaBusy = WORKING.includes(status);
  for (const block of [...turn.children]) {
    if (block.dataset.key && !order.includes(block.dataset.key)) block.remove();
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

// The frame that answers a pause, from its card's submit event.
export function replyOf({ target: form, submitter }) {
  const frame = { type: submitter.value, token: form.dataset.token };
  return frame.type === "answer" ? { ...frame, answer: form.elements.answer.value } : frame;
}

// Unfolds the call behind a clicked figure, and says whether there was one.
// Some servers give calls the same ids in each turn, so it is the last one above the figure.
export function showSource(turns, event) {
  const figure = event.target.closest("a.figure[href^='#']");
  if (!figure) return false;
  event.preventDefault();
  const above = (call) => call.compareDocumentPosition(figure) & Node.DOCUMENT_POSITION_FOLLOWING;
  const call = [...turns.querySelectorAll(`[id='${figure.hash.slice(1)}']`)].findLast(above);
  if (!call) return false;
  call.open = true;
  call.querySelector("summary").focus({ preventScroll: true });
  call.scrollIntoView({ block: "nearest" });
  return true;
}

export function childWith(parent, name, value, tag) {
  let child = [...parent.children].find((each) => each.dataset[name] === value);
  if (!child) {
    child = parent.appendChild(document.createElement(tag));
    child.dataset[name] = value;
  }
  return child;
}

// Changes only what differs, so that focus, a selection and an unfolded block all survive.
export function morphChildren(parent, model) {
  const wanted = [...model.childNodes];
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
  wanted.forEach((fresh, place) => {
    const old = parent.childNodes[place];
    if (!old) parent.append(fresh);
    else if (old.isEqualNode(fresh)) return;
    else if (!(old instanceof Element && sameTag(old, fresh))) old.replaceWith(fresh);
    // A block of the same version may hold more than the server sent, such as a drawn chart.
    else if (!old.dataset.version) morphChildren(old, fresh);
  });
}

function sameTag(old, fresh) {
  const bare = old.cloneNode();
  bare.removeAttribute("open");
  return bare.isEqualNode(fresh.cloneNode());
}

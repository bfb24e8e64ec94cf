// Zooms and drags the memory graph, and lights up a node's links. The server draws it.

const frame = document.querySelector(".graph-frame");
const svg = frame.querySelector("svg");
const { width, height } = svg.viewBox.baseVal;
const LEGIBLE = 0.7;
const LARGEST = 1.6;
let scale = 1;

const fitting = () => Math.min((frame.clientWidth - 40) / width, (frame.clientHeight - 40) / height, 1.15);

function zoom(wanted) {
  const x = (frame.scrollLeft + frame.clientWidth / 2) / frame.scrollWidth;
  const y = (frame.scrollTop + frame.clientHeight / 2) / frame.scrollHeight;
  scale = Math.min(Math.max(wanted, Math.min(fitting(), LEGIBLE)), LARGEST);
  svg.setAttribute("width", width * scale);
  svg.setAttribute("height", height * scale);
  frame.scrollTo(x * frame.scrollWidth - frame.clientWidth / 2, y * frame.scrollHeight - frame.clientHeight / 2);
}

function light(node) {
  const id = node?.dataset.id;
  const lit = new Set([id]);
  for (const arrow of svg.querySelectorAll("[data-ends]")) {
    const ends = arrow.dataset.ends.split(" ");
    if (arrow.classList.toggle("lit", ends.includes(id))) ends.forEach((end) => lit.add(end));
  }
  for (const each of svg.querySelectorAll(".node")) each.classList.toggle("lit", lit.has(each.dataset.id));
  svg.classList.toggle("pointed", Boolean(node));
}

for (const button of document.querySelectorAll("[data-zoom]")) {
  const by = Number(button.dataset.zoom);
  button.addEventListener("click", () => zoom(by ? scale * by : fitting()));
}
for (const type of ["pointerover", "focusin"]) svg.addEventListener(type, (event) => light(event.target.closest(".node")));
for (const type of ["pointerleave", "focusout"]) svg.addEventListener(type, () => light(null));

// A finger scrolls the frame by itself.
frame.addEventListener("pointerdown", (event) => {
  if (event.pointerType === "mouse" && event.button === 0 && !event.target.closest(".node")) frame.setPointerCapture(event.pointerId);
});
frame.addEventListener("pointermove", (event) => {
  if (frame.hasPointerCapture(event.pointerId)) frame.scrollBy(-event.movementX, -event.movementY);
});

zoom(fitting());

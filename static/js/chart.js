// <drawn-chart> draws the table in its own <figure>, so the picture and the figures cannot differ.

const TOP = 30;
const BOTTOM = 22;
const LETTER = 6.4; // The width of a character of an axis label, near enough.
const COLOURS = 4;

class DrawnChart extends HTMLElement {
  #resizes = new ResizeObserver(() => this.#draw());
  #picked = null;

  constructor() {
    super();
    const point = ({ clientX }) => {
      const across = clientX - this.getBoundingClientRect().left - this.left;
      this.#pick(Math.floor(across / this.step));
    };
    this.addEventListener("pointermove", point);
    this.addEventListener("pointerdown", point);
    this.addEventListener("pointerleave", ({ pointerType }) => pointerType === "mouse" && this.#pick(null));
    this.addEventListener("focus", () => this.#pick(this.#picked ?? 0));
    this.addEventListener("blur", () => this.#pick(null));
    this.addEventListener("keydown", (event) => {
      const at = this.#picked ?? 0;
      const moves = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: Infinity, Escape: null };
      if (!(event.key in moves)) return;
      event.preventDefault();
      this.#pick(moves[event.key]);
    });
  }

  connectedCallback() {
    this.#resizes.observe(this);
  }

  disconnectedCallback() {
    this.#resizes.disconnect();
  }

  #draw() {
    const table = this.closest("figure").querySelector("table");
    const { clientWidth: width, clientHeight: height } = this;
    this.names = [...table.tHead.querySelectorAll("th")].map((cell) => cell.textContent);
    this.rows = [...table.tBodies[0].rows].map(({ cells: [label, ...cells] }) => ({
      label: label.textContent,
      values: cells.map((cell) => Number(cell.dataset.value)),
      texts: cells.map((cell) => cell.textContent),
    }));
    if (this.getAttribute("kind") === "pie") {
      this.#drawPie(width, height);
      return;
    }
    const ticks = ticksFor(this.rows.flatMap((row) => row.values).filter(Number.isFinite));
    const labels = ticks.map(axisFormat(this.getAttribute("currency")));
    const [low, high] = [ticks[0], ticks.at(-1)];
    this.left = Math.max(...labels.map((label) => label.length)) * LETTER + 12;
    this.step = (width - this.left) / Math.max(this.rows.length, 1);
    this.x = (place) => this.left + this.step * (place + 0.5);
    this.y = (value) => TOP + ((height - TOP - BOTTOM) * (high - value)) / (high - low);

    const svg = shape("svg", { width, height, "aria-hidden": true });
    ticks.forEach((tick, place) => {
      const y = this.y(tick);
      svg.append(
        shape("line", { class: tick ? "grid" : "zero", x1: this.left, x2: width, y1: y, y2: y }),
        shape("text", { x: this.left - 8, y: y + 4, "text-anchor": "end" }, labels[place]),
      );
    });
    this.marks = shape("g");
    svg.append(...this.#legend(), ...this.#axis(width, height), ...this.names.map((_, n) => this.#series(n)), this.marks);
    this.tip = Object.assign(document.createElement("div"), { className: "tip", role: "status" });
    this.replaceChildren(svg, this.tip);
    this.#picked = null;
  }

  // Every share is written beside the picture, so there is nothing to point at.
  #drawPie(width, height) {
    const { rows } = this;
    const whole = rows.reduce((sum, row) => sum + row.values[0], 0) || 1;
    const radius = Math.min(height / 2, width / 5);
    const room = Math.floor((width - 2 * radius - 36) / LETTER);
    const svg = shape("svg", { width, height, "aria-hidden": true });
    const step = Math.min(22, height / rows.length);
    let before = 0;
    rows.forEach(({ label, values: [value] }, n) => {
      const colour = { class: `series-${n % COLOURS}`, opacity: 1 - 0.24 * Math.floor(n / COLOURS) };
      const [share, y] = [value / whole, (height - step * rows.length) / 2 + step * (n + 0.5)];
      const text = `${(share * 100).toFixed(1)}% ${label}`;
      const group = shape("g", colour);
      group.append(
        shape("circle", {
          class: "slice", cx: radius, cy: height / 2, r: radius / 2, pathLength: 1, "stroke-width": radius,
          "stroke-dasharray": `${share} 1`, transform: `rotate(${360 * before - 90} ${radius} ${height / 2})`,
        }),
        shape("circle", { class: "dot", cx: 2 * radius + 22, cy: y, r: 5 }),
      );
      svg.append(group, shape("text", { x: 2 * radius + 34, y: y + 4 }, text.length > room ? `${text.slice(0, room - 1)}…` : text));
      before += share;
    });
    this.replaceChildren(svg);
    this.rows = [];
  }

  #legend() {
    let x = 0;
    return this.names.flatMap((name, n) => {
      const key = [
        shape("circle", { class: `dot series-${n % COLOURS}`, cx: x + 4, cy: 7, r: 4 }),
        shape("text", { x: x + 13, y: 11 }, name),
      ];
      x += name.length * LETTER + 28;
      return key;
    });
  }

  #axis(width, height) {
    const longest = Math.max(...this.rows.map((row) => row.label.length));
    const every = Math.ceil((Math.min(longest, 16) * LETTER + 20) / this.step);
    const room = Math.floor((every * this.step) / LETTER) - 1;
    return this.rows.flatMap(({ label }, place) => {
      const text = label.length > room ? `${label.slice(0, room - 1)}…` : label;
      const fits = this.x(place) + (text.length * LETTER) / 2 < width + 12;
      if (place % every || !fits) return [];
      return shape("text", { x: this.x(place), y: height - 4, "text-anchor": "middle" }, text);
    });
  }

  #series(n) {
    const group = shape("g", { class: `series-${n % COLOURS}` });
    const zero = this.y(0);
    const points = this.rows
      .map((row, place) => [this.x(place), this.y(row.values[n])])
      .filter(([, y]) => Number.isFinite(y));
    if (this.getAttribute("kind") === "bar") {
      const width = Math.min((this.step * 0.72) / this.names.length, 56);
      for (const [middle, y] of points) {
        const x = middle + width * (n - this.names.length / 2);
        const rx = Math.min(3, width / 4);
        group.append(shape("rect", { class: "bar", x, y: Math.min(y, zero), width, height: Math.abs(y - zero), rx }));
      }
    } else if (points.length === 1) {
      group.append(shape("circle", { class: "dot", cx: points[0][0], cy: points[0][1], r: 4 }));
    } else if (points.length) {
      const area = [[points[0][0], zero], ...points, [points.at(-1)[0], zero]];
      if (this.names.length === 1) group.append(shape("polygon", { class: "area", points: area.join(" ") }));
      group.append(shape("polyline", { class: "line", points: points.join(" ") }));
    }
    return group;
  }

  #pick(wanted) {
    if (!this.rows?.length) return;
    const place = wanted === null ? null : Math.max(0, Math.min(wanted, this.rows.length - 1));
    if (place === this.#picked) return;
    this.#picked = place;
    this.marks.replaceChildren();
    this.tip.textContent = "";
    if (place === null) return;
    const [{ label, values, texts }, x] = [this.rows[place], this.x(place)];
    this.marks.append(shape("line", { class: "marker", x1: x, x2: x, y1: TOP, y2: this.clientHeight - BOTTOM }));
    values.forEach((value, n) => {
      if (this.getAttribute("kind") === "bar" || !Number.isFinite(value)) return;
      this.marks.append(shape("circle", { class: `dot series-${n % COLOURS}`, cx: x, cy: this.y(value), r: 4 }));
    });
    this.tip.textContent = [label, ...this.names.map((name, n) => `${name}: ${texts[n]}`)].join("\n");
    this.tip.style.left = `${x > this.clientWidth / 2 ? x - this.tip.offsetWidth - 10 : x + 10}px`;
  }
}

// Round values that span the data and zero.
function ticksFor(values) {
  const low = values.reduce((a, b) => Math.min(a, b), 0);
  const high = values.reduce((a, b) => Math.max(a, b), 0) || (low ? 0 : 1);
  const rough = Math.max((high - low) / 5, values.every(Number.isInteger) ? 1 : 0.01);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].find((factor) => factor * power >= rough) * power;
  const first = Math.floor(low / step);
  return Array.from({ length: Math.ceil(high / step) - first + 1 }, (_, n) => (first + n) * step);
}

function axisFormat(currency) {
  const money = currency ? { style: "currency", currency } : {};
  return new Intl.NumberFormat("en", { ...money, notation: "compact", maximumSignificantDigits: 3 }).format;
}

function shape(name, attributes = {}, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.textContent = text;
  return element;
}

customElements.define("drawn-chart", DrawnChart);

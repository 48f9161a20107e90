// Adds read-outs and toggles to charts that are complete without it. Every
// figure arrives formatted, and text enters the page only as text nodes.
"use strict";

const SEPARATOR = "|";
const MOST_ROWS = 10;
const NARROW_PLOT = 340;
const SHORT_LEGEND = 100;

function element(tag, ...children) {
  const node = document.createElement(tag);
  node.append(...children);
  return node;
}

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function nearest(values, wanted) {
  let best = 0;
  values.forEach((value, i) => {
    if (Math.abs(value - wanted) < Math.abs(values[best] - wanted)) best = i;
  });
  return best;
}

// Moves the left edge of a box as far as it takes to keep the box on the screen.
function onScreen(left, width) {
  const margin = 8;
  return Math.max(Math.min(left, document.documentElement.clientWidth - margin - width), margin);
}

// Positions come back as shares of the plot, from its top left.
function readLine(path, grid) {
  const numbers = path.getAttribute("d").match(/\d+/g).map((n) => n / grid);
  const xs = numbers.filter((_, i) => i % 2 === 0);
  const steps = xs.slice(1).map((x, i) => Math.abs(x - xs[i])).sort((a, b) => a - b);
  return {
    path,
    xs,
    ys: numbers.filter((_, i) => i % 2 === 1),
    values: path.dataset.values.split(SEPARATOR),
    pen: [...path.classList].filter((name) => name !== "off" && name !== "faded").join(" "),
    // Farther than this from its nearest point, a line has ended or has a gap.
    reach: path.closest(".multiples, .series") ? 0 : (steps[steps.length >> 1] ?? 0) / 2,
  };
}

class Readout {
  constructor(plot) {
    this.plot = plot;
    this.figure = plot.closest("figure") ?? plot;
    // The site steps through the values, and listens for "read".
    plot.readout = this;
    this.stop = 0;
    this.height = 0;
    this.cursor = shape("svg", { class: "cursor", "aria-hidden": true });
    this.tip = Object.assign(element("div"), { className: "tip", hidden: true, role: "status" });
    plot.append(this.cursor, this.tip);
    plot.tabIndex = 0;
    plot.role = "group";
    plot.ariaLabel = `${plot.firstElementChild.ariaLabel}. The arrow keys read its values.`;

    plot.addEventListener("pointerdown", (event) => this.point(event));
    plot.addEventListener("pointermove", (event) => this.point(event));
    // A lifted finger leaves the values up, since it was covering them.
    plot.addEventListener("pointerleave", (event) => event.pointerType === "touch" || this.hide());
    plot.addEventListener("pointercancel", () => this.hide());
    plot.addEventListener("keydown", (event) => this.press(event));
    plot.addEventListener("focus", () => plot.matches(":focus-visible") && this.showInView());
    plot.addEventListener("blur", () => this.hide());
    document.addEventListener("pointerdown", (event) => this.figure.contains(event.target) || this.hide());
  }

  // Read on first use, so that a large page opens at once.
  get data() {
    if (!this.parsed) {
      const lines = this.plot.querySelector(".lines");
      const grid = lines.viewBox.baseVal.width;
      this.parsed = {
        stops: this.plot.dataset.stops.split(SEPARATOR).map((x) => x / grid),
        labels: this.plot.dataset.labels.split(SEPARATOR),
        lines: [...lines.querySelectorAll("[data-series]")].reverse().map((path) => readLine(path, grid)),
      };
    }
    return this.parsed;
  }

  point(event) {
    const box = this.plot.getBoundingClientRect();
    this.stop = nearest(this.data.stops, (event.clientX - box.left) / box.width);
    this.height = (event.clientY - box.top) / box.height;
    this.show();
  }

  press(event) {
    const last = this.data.stops.length - 1;
    const stride = event.shiftKey ? 10 : 1;
    switch (event.key) {
      case "ArrowLeft": this.stop = Math.max(this.stop - stride, 0); break;
      case "ArrowRight": this.stop = Math.min(this.stop + stride, last); break;
      case "Home": this.stop = 0; break;
      case "End": this.stop = last; break;
      case "Escape": this.hide(); return;
      default: return;
    }
    event.preventDefault();
    this.showInView();
  }

  // The browser does not scroll to what it focuses if a part of it already shows.
  showInView() {
    this.plot.scrollIntoView({ block: "nearest" });
    this.show();
  }

  readings(x) {
    return this.data.lines.flatMap((line) => {
      const i = nearest(line.xs, x);
      const absent = line.path.classList.contains("off") || Math.abs(line.xs[i] - x) > line.reach;
      return absent ? [] : [{ name: line.path.dataset.name, pen: line.pen, x: line.xs[i], y: line.ys[i], value: line.values[i] }];
    });
  }

  show() {
    const x = this.data.stops[this.stop];
    const all = this.readings(x);
    const distance = (reading) => Math.abs(reading.y - this.height);
    const close = new Set([...all].sort((a, b) => distance(a) - distance(b)).slice(0, MOST_ROWS));
    const shown = all.filter((reading) => close.has(reading)).sort((a, b) => a.y - b.y);
    const percent = (share) => `${share * 100}%`;

    this.cursor.replaceChildren(
      shape("line", { x1: percent(x), x2: percent(x), y2: "100%" }),
      ...shown.map((r) => shape("circle", { class: r.pen, cx: percent(r.x), cy: percent(r.y), r: 4 })),
    );
    this.tip.replaceChildren(
      element("small", this.data.labels[this.stop]),
      ...shown.map((r) => {
        const swatch = shape("svg", { class: `swatch ${r.pen}` }, shape("line", { x2: "100%", y1: "50%", y2: "50%" }));
        return element("p", swatch, element("bdi", r.name), element("b", r.value));
      }),
    );
    if (all.length > shown.length) this.tip.append(element("small", `and ${all.length - shown.length} more`));
    this.tip.hidden = false;
    this.place(x);
    this.plot.dispatchEvent(new Event("read"));
  }

  // Beside the cursor, on the side with more room. On a narrow plot that would hide the lines, so it goes outside the figure.
  place(x) {
    const gap = 12;
    const plot = this.plot.getBoundingClientRect();
    const { offsetWidth: width, offsetHeight: height } = this.tip;
    let [left, top] = [x > 0.5 ? x * plot.width - gap - width : x * plot.width + gap, 0];
    if (plot.width < Math.max(NARROW_PLOT, 2 * (width + gap))) {
      const figure = this.figure.getBoundingClientRect();
      const roomBelow = document.documentElement.clientHeight - figure.bottom;
      left = x * plot.width - width / 2;
      top = (roomBelow >= Math.min(height + gap, figure.top) ? figure.bottom + gap : figure.top - gap - height) - plot.top;
    }
    this.tip.style.left = `${onScreen(plot.left + left, width) - plot.left}px`;
    this.tip.style.top = `${top}px`;
  }

  hide() {
    this.tip.hidden = true;
    this.cursor.replaceChildren();
  }
}

function wireLegend(legend) {
  const buttons = [...legend.querySelectorAll("[data-series]")];
  const all = legend.querySelector(".all");
  const marks = [...(legend.closest(".workload") ?? legend.parentElement).querySelectorAll("[data-series]:not(button)")]
    .filter((mark) => mark.closest(".own-legend") === legend.closest(".own-legend"));
  const isOn = (button) => button.ariaPressed === "true";

  const stress = (button) => {
    const series = button && isOn(button) ? button.dataset.series : null;
    for (const mark of marks) mark.classList.toggle("faded", series !== null && mark.dataset.series !== series);
  };
  const turn = (changed, on) => {
    for (const button of changed) button.ariaPressed = String(on);
    const visible = new Set(buttons.filter(isOn).map((button) => button.dataset.series));
    for (const mark of marks) mark.classList.toggle("off", !visible.has(mark.dataset.series));
    all.textContent = buttons.every(isOn) ? "Hide all" : "Show all";
    stress(null);
  };

  for (const button of buttons) {
    button.disabled = false;
    button.addEventListener("click", () => turn([button], !isOn(button)));
    button.addEventListener("pointerenter", (event) => event.pointerType === "touch" || stress(button));
    button.addEventListener("focus", () => button.matches(":focus-visible") && stress(button));
    button.addEventListener("pointerleave", () => stress(null));
    button.addEventListener("blur", () => stress(null));
  }
  all.addEventListener("click", () => turn(buttons, !buttons.every(isOn)));
  all.hidden = false;
  new ResizeObserver(() => legend.classList.toggle("short", legend.offsetHeight <= SHORT_LEGEND)).observe(legend);
}

document.querySelectorAll(".plot[data-stops]").forEach((plot) => new Readout(plot));
document.querySelectorAll(".legend").forEach(wireLegend);


// Adds zoom, search and a readout to flame graphs that are drawn without it.
{
  const CHARACTER_WIDTH = 6.7;
  const INVITATION = "Point at a function to read it, and select it to zoom. The arrow keys move, Enter zooms and Escape resets.";
  const names = document.getElementById("function-names")?.textContent.split("\n");

  // These write figures as textfmt does.
  const fixed = (value, digits) => value.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits });
  const micros = (value) => (value > 0 && value < 0.005 ? "< 0.01 µs" : `${fixed(value, value < 100 ? 2 : 0)} µs`);
  const share = (part, whole) => `${fixed(whole && (100 * part) / whole, 1)}%`;

  function shorten(name, room) {
    const characters = [...name];
    if (characters.length <= room) return name;
    const tail = (room - 1) >> 1;
    return `${characters.slice(0, room - 1 - tail).join("")}…${characters.slice(-tail).join("")}`;
  }

  // The frames come in preorder. Their places are worked out again, since those on the page are too coarse to zoom into.
  function readFrames(rects) {
    const path = [];
    return [...rects].map((rect) => {
      const [name, total, base] = rect.dataset.frame.split(" ").map(Number);
      const depth = rect.y.baseVal.value / rect.height.baseVal.value;
      const caller = path[depth - 1];
      const before = caller?.callees.at(-1);
      const start = before ? before.start + before.width : (caller?.start ?? 0);
      path[depth] = { rect, name: names[name], total, base, depth, caller, callees: [], shown: true, start, width: total + (base ?? 0) };
      caller?.callees.push(path[depth]);
      return path[depth];
    });
  }

  class Flame {
    constructor(flame) {
      const find = (selector) => flame.querySelector(selector);
      this.graph = find(".graph");
      this.labels = find(".labels");
      this.readout = find(".frame-readout");
      this.input = find("input");
      this.matched = find(".matched");
      this.button = find("button");
      this.frames = readFrames(find(".frames").children);
      this.whole = this.zoomed = this.chosen = this.frames[0];
      this.outline = shape("rect", { class: "chosen" });
      this.labels.after(this.outline);

      find(".flame-tools").hidden = this.readout.hidden = false;
      this.readout.textContent = INVITATION;
      this.graph.tabIndex = 0;
      // With this role, a screen reader passes the arrow keys on.
      this.graph.role = "application";
      this.graph.ariaLabel += ". The arrow keys move, Enter zooms and Escape resets.";

      const byRect = new Map(this.frames.map((frame) => [frame.rect, frame]));
      const onFrame = (act) => (event) => byRect.has(event.target) && act(byRect.get(event.target));
      // Not pointerover, which also fires when the keys move frames under a resting pointer.
      this.graph.addEventListener("pointermove", onFrame((frame) => this.choose(frame)));
      this.graph.addEventListener("click", onFrame((frame) => this.zoom(frame)));
      this.graph.addEventListener("keydown", (event) => this.press(event));
      this.graph.addEventListener("focus", () => {
        if (!this.graph.matches(":focus-visible")) return;
        this.choose(this.chosen);
        this.graph.scrollIntoView({ block: "nearest" });
      });
      this.input.addEventListener("input", () => this.search());
      this.button.addEventListener("click", () => {
        this.reset();
        this.graph.focus();
      });
      new ResizeObserver(() => this.draw()).observe(this.graph);
    }

    // Shows the zoomed frame with all that it calls, and its callers above it.
    draw() {
      const { zoomed } = this;
      const path = new Set();
      for (let frame = zoomed; frame; frame = frame.caller) path.add(frame);
      const characters = this.graph.clientWidth / CHARACTER_WIDTH;
      const labels = [];
      for (const frame of this.frames) {
        const { rect } = frame;
        frame.shown = path.has(frame) || (frame.depth > zoomed.depth && frame.caller.shown);
        rect.classList.toggle("outside", !frame.shown);
        rect.classList.toggle("above", frame.depth < zoomed.depth);
        if (!frame.shown) continue;
        const [x, width] = path.has(frame) ? [0, 1] : [(frame.start - zoomed.start) / zoomed.width, frame.width / zoomed.width];
        rect.setAttribute("x", `${100 * x}%`);
        rect.setAttribute("width", `${100 * width}%`);
        const room = Math.floor(width * characters) - 1;
        if (room >= 4) labels.push(shape("svg", this.boxOf(frame), shape("text", { x: 4, y: 16 }, shorten(frame.name, room))));
      }
      this.labels.replaceChildren(...labels);
    }

    boxOf({ rect }) {
      return Object.fromEntries(["x", "y", "width", "height"].map((name) => [name, rect.getAttribute(name)]));
    }

    describe({ total, base }) {
      const side = (value, whole) => `${micros(value)} per request, ${share(value, whole)}`;
      if (this.whole.base === undefined) return side(total, this.whole.total);
      const change = `${total < base ? "-" : "+"}${micros(Math.abs(total - base))}`;
      return `base ${side(base, this.whole.base)}; target ${side(total, this.whole.total)}; change ${change}`;
    }

    choose(frame) {
      this.chosen = frame;
      for (const [name, value] of Object.entries(this.boxOf(frame))) this.outline.setAttribute(name, value);
      const layer = frame.caller ? ` (${frame.rect.classList[0]})` : "";
      const figures = ` ${this.describe(frame)}${layer}`;
      // A screen reader would repeat text that is set again.
      if (this.readout.textContent !== frame.name + figures) this.readout.replaceChildren(element("code", frame.name), figures);
    }

    zoom(frame) {
      if (frame.width > 0) this.zoomed = frame;
      this.draw();
      this.choose(frame);
      this.offerReset();
    }

    offerReset() {
      this.button.hidden = this.zoomed === this.whole && !this.input.value;
    }

    reset() {
      this.input.value = "";
      this.search();
      this.zoom(this.whole);
    }

    search() {
      const wanted = this.input.value.toLowerCase();
      const sum = { total: 0, base: 0 };
      let found = false;
      for (const frame of this.frames.slice(1)) {
        const match = wanted !== "" && frame.name.toLowerCase().includes(wanted);
        frame.rect.classList.toggle("match", match);
        // The time of a frame below a match is already in the sum.
        frame.counted = match || frame.caller.counted;
        if (!match || frame.caller.counted) continue;
        found = true;
        sum.total += frame.total;
        sum.base += frame.base ?? 0;
      }
      this.matched.textContent = found ? `Matched: ${this.describe(sum)}` : wanted && "Nothing matches.";
      this.offerReset();
    }

    press(event) {
      if (event.altKey || event.ctrlKey || event.metaKey) return;
      const { chosen } = this;
      const row = this.frames.filter((frame) => frame.shown && frame.depth === chosen.depth);
      const widestCallee = chosen.callees.filter((frame) => frame.shown).sort((a, b) => b.width - a.width)[0];
      switch (event.key) {
        case "ArrowUp": this.choose(chosen.caller ?? chosen); break;
        case "ArrowDown": this.choose(widestCallee ?? chosen); break;
        case "ArrowLeft": this.choose(row[row.indexOf(chosen) - 1] ?? chosen); break;
        case "ArrowRight": this.choose(row[row.indexOf(chosen) + 1] ?? chosen); break;
        case "Enter": this.zoom(chosen); break;
        case "Escape": this.reset(); break;
        default: return;
      }
      event.preventDefault();
      this.outline.scrollIntoView({ block: "nearest" });
    }
  }

  document.querySelectorAll(".flame").forEach((flame) => new Flame(flame));
}

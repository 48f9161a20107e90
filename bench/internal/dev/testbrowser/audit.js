// Finds what would keep a reader from a page's text or controls. It is evaluated in the page by audit.go.
window.audit = (() => {
  const CONTROLS = "a[href], button:enabled, input:enabled, select:enabled, textarea:enabled, summary, [tabindex]:not([tabindex^='-'])";
  const SMALLEST_TARGET = 24;
  // Boxes have fractional edges, and glyphs may overhang theirs.
  const SLACK = 1.5;
  const root = document.documentElement;

  const all = (selector) => [...document.body.querySelectorAll(selector)].filter(shown);
  const shown = (node) => node.checkVisibility({ visibilityProperty: true, opacityProperty: true });
  const quoted = (text) => JSON.stringify(text.trim().replace(/\s+/g, " ").slice(0, 40));
  const tag = (node) => [node.localName, ...node.classList].join(".");
  const named = (node) => `${tag(node)} ${quoted(node.ariaLabel ?? node.textContent)}`;
  const scrolls = (overflow) => overflow === "auto" || overflow === "scroll";
  const sticks = (node) => ["sticky", "fixed"].includes(getComputedStyle(node).position);

  function* lineage(node) {
    for (; node && node !== document.body; node = node.parentElement) yield node;
  }

  // Hit tests skip what ignores the pointer, although it can still hide something.
  function withEverythingSolid(look) {
    const sheet = new CSSStyleSheet();
    sheet.replaceSync("body :not(svg *), svg text { pointer-events: auto !important; }");
    document.adoptedStyleSheets.push(sheet);
    const found = look();
    document.adoptedStyleSheets.pop();
    return found;
  }

  // Returns what is painted over a node at a point of the viewport.
  function coverAt(node, x, y) {
    for (const above of document.elementsFromPoint(x, y)) {
      if (above.contains(node) || node.contains(above)) return undefined;
      if (getComputedStyle(above).backgroundColor !== "rgba(0, 0, 0, 0)") return above;
    }
    return undefined;
  }

  // Each line of each text that is drawn. Its box is read anew each time, since scrolling moves it.
  function lines() {
    const found = [];
    const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
      const { data, parentElement: node } = walker.currentNode;
      if (!data.trim() || !shown(node) || node.closest("details:not([open])") !== (node.closest("summary")?.closest("details:not([open])") ?? null)) continue;
      const range = new Range();
      range.setStart(walker.currentNode, data.length - data.trimStart().length);
      range.setEnd(walker.currentNode, data.trimEnd().length);
      [...range.getClientRects()].forEach((box, i) => {
        if (box.width > SLACK) found.push({ node, name: `${quoted(data)} in ${tag(node)}`, first: box, box: () => range.getClientRects()[i] });
      });
    }
    return found;
  }

  // A nested SVG reports the bounds of its content, not those at which it clips.
  function boundsOf(node) {
    if (!(node instanceof SVGSVGElement && node.ownerSVGElement)) return node.getBoundingClientRect();
    const { left, top } = node.ownerSVGElement.getBoundingClientRect();
    return new DOMRect(left + node.x.baseVal.value, top + node.y.baseVal.value, node.width.baseVal.value, node.height.baseVal.value);
  }

  // A text's box includes the room above and below its letters, which may be shared or cut.
  function ink(box) {
    const spare = box.height / 4;
    return { left: box.left, right: box.right, top: box.top + spare, bottom: box.bottom - spare };
  }

  function clipped({ node, first }) {
    const box = ink(first);
    let [across, down] = [true, true];
    for (const parent of lineage(node)) {
      const { overflowX, overflowY } = getComputedStyle(parent);
      if (overflowX === "visible" && overflowY === "visible") continue;
      const bounds = boundsOf(parent);
      across &&= !scrolls(overflowX);
      down &&= !scrolls(overflowY);
      if (across && overflowX !== "visible" && (box.left < bounds.left - SLACK || box.right > bounds.right + SLACK)) return tag(parent);
      if (down && overflowY !== "visible" && (box.top < bounds.top - SLACK || box.bottom > bounds.bottom + SLACK)) return tag(parent);
    }
    return across && (box.left < -SLACK || box.right > root.clientWidth + SLACK) ? "the edge of the screen" : undefined;
  }

  function scrollerOf(node) {
    return lineage(node).find((parent) => {
      const { overflowX, overflowY } = getComputedStyle(parent);
      return (scrolls(overflowX) && parent.scrollWidth > parent.clientWidth) || (scrolls(overflowY) && parent.scrollHeight > parent.clientHeight);
    });
  }

  function overlaps(texts) {
    const boxes = texts.map((line) => ({ ...ink(line.first), ...line })).sort((a, b) => a.top - b.top);
    const faults = [];
    boxes.forEach((a, i) => {
      for (let j = i + 1; j < boxes.length && boxes[j].top < a.bottom - SLACK; j++) {
        const b = boxes[j];
        if (a.layer === b.layer && Math.min(a.right, b.right) - Math.max(a.left, b.left) > SLACK) faults.push(`overlap: ${a.name} and ${b.name}`);
      }
    });
    return faults;
  }

  // Scrolls to a line as a reader would, clear of any bar that sticks to an edge, and looks at both its ends.
  function covered({ node, name, box, scroller }) {
    if (scroller) {
      const frame = scroller.getBoundingClientRect();
      scroller.scrollBy(box().right - frame.left - scroller.clientWidth, box().top - frame.top - scroller.clientHeight / 2);
      if (box().left < frame.left - SLACK) return [`cut off: ${name}, which is wider than ${tag(scroller)}`];
    }
    if (Math.abs(box().top - innerHeight / 2) > innerHeight / 4) scrollBy(0, box().top - innerHeight / 4 - 1);
    const { left, right, top, height } = box();
    const cover = coverAt(node, left + SLACK, top + height / 2) ?? coverAt(node, right - SLACK, top + height / 2);
    return cover ? [`covered: ${name}, by ${tag(cover)}`] : [];
  }

  function text() {
    const faults = root.scrollWidth > root.clientWidth ? [`sideways scroll: the page is ${root.scrollWidth} px wide`] : [];
    const whole = lines().filter((line) => {
      const by = clipped(line);
      if (by) faults.push(`cut off: ${line.name}, by ${by}`);
      line.scroller = scrollerOf(line.node);
      // What moves by itself passes over other text, which is no fault if that can be scrolled clear of it.
      line.layer = lineage(line.node).find(sticks) ?? line.scroller;
      return !by;
    });
    const places = [root, ...new Set(whole.flatMap((line) => line.scroller ?? []))].map((node) => [node, node.scrollLeft, node.scrollTop]);
    faults.push(...overlaps(whole), ...withEverythingSolid(() => whole.flatMap(covered)));
    for (const [node, left, top] of places) node.scrollTo(left, top);
    return faults;
  }

  // A link within a sentence is as high as its line, which WCAG 2.5.8 allows.
  function inSentence(node) {
    return getComputedStyle(node).display === "inline" && [...node.parentNode.childNodes].some((n) => n.nodeType === Node.TEXT_NODE && n.data.trim());
  }

  function targets() {
    return all(CONTROLS).flatMap((node) => {
      const { width, height } = (node.closest("label") ?? node).getBoundingClientRect();
      const small = Math.round(Math.min(width, height)) < SMALLEST_TARGET && !inSentence(node);
      return small ? [`small target: ${named(node)} is ${Math.round(width)} by ${Math.round(height)} px`] : [];
    });
  }

  const reached = new Set();
  const passed = new Set();
  const focusFaults = [];
  let backwards = false;

  function focusFault(node) {
    const outlined = (parent) => getComputedStyle(parent).outlineStyle !== "none" && parseFloat(getComputedStyle(parent).outlineWidth) > 0;
    if (!lineage(node).some(outlined)) return "has no outline";
    const box = node.getClientRects()[0];
    const [left, right] = [Math.max(box.left, 0) + SLACK, Math.min(box.right, root.clientWidth) - SLACK];
    const [top, bottom] = [Math.max(box.top, 0) + SLACK, Math.min(box.bottom, root.clientHeight) - SLACK];
    if (left > right || top > bottom) return "is off the screen";
    // What is nearly as high as the screen cannot keep clear of its edges.
    const heights = box.height > root.clientHeight * 0.75 ? [(top + bottom) / 2] : [top, (top + bottom) / 2, bottom];
    const cover = withEverythingSolid(() => heights.flatMap((y) => [left, right].map((x) => coverAt(node, x, y))).find(Boolean));
    return cover && `is covered by ${tag(cover)}`;
  }

  // Looks at the focus after a press of Tab, and reports whether it is on something new.
  function step() {
    const node = document.activeElement;
    if (node === document.body || passed.has(node)) return false;
    passed.add(node);
    if (!backwards) reached.add(node);
    const fault = focusFault(node);
    if (fault) focusFaults.push(`focus: ${named(node)} ${fault}`);
    return true;
  }

  // What answers the pointer must be reached, or lie within something that is and that offers it by other keys.
  function keyboard() {
    const pointed = all("*").filter((node) => node.matches("[data-tip], [title]") || (getComputedStyle(node).cursor === "pointer" && !node.closest("label")));
    const missed = [...all(CONTROLS).filter((node) => !reached.has(node)), ...pointed.filter((node) => !lineage(node).some((parent) => reached.has(parent)))];
    return [...focusFaults, ...missed.map((node) => `no keyboard: Tab does not reach ${named(node)}`)];
  }

  // Puts the point from which Tab starts at the top of the page, or at its end, and reports whether to go on.
  function start(atEnd) {
    // Going backwards scrolls the focus to the top of the screen, which shows something new only if a bar may stick there.
    if (atEnd && !all(":not(svg *)").some(sticks)) return false;
    const marker = Object.assign(document.createElement("span"), { tabIndex: -1 });
    document.body[atEnd ? "append" : "prepend"](marker);
    marker.focus();
    marker.remove();
    passed.clear();
    backwards = atEnd;
    return true;
  }

  return { text, targets, start, step, keyboard };
})();


// Shows the data-tip of the marks within each element that has data-marks. That element is one stop for Tab, and the
// arrow keys go from mark to mark. The pointer gets the nearest mark within reach, since a dot is too small to hit with a finger.
for (const holder of document.querySelectorAll("[data-marks]")) {
  if (!holder.querySelector("[data-tip]")) continue;
  const hint = Object.assign(element("div"), { className: "tip hint", hidden: true, role: "status" });
  holder.append(hint);
  Object.assign(holder, { tabIndex: 0, role: "group", ariaLabel: `${holder.dataset.marks}. The arrow keys read the values.` });
  let chosen;

  const marksIn = (node) => [...node.querySelectorAll("[data-tip]")].filter((mark) => !mark.closest(".off"));
  const rowOf = (node) => node.closest("tr") ?? holder;

  const hide = () => {
    hint.hidden = true;
    chosen?.classList.remove("picked");
  };

  // The hint keeps clear of the mark's whole row, so that it hides none of the mark's neighbours.
  const show = (mark) => {
    hide();
    if (!mark) return;
    chosen = mark;
    mark.classList.add("picked");
    Object.assign(hint, { hidden: false, textContent: mark.dataset.tip });
    const gap = 6;
    const [frame, box, row] = [holder, mark, mark.closest("tr") ?? mark].map((node) => node.getBoundingClientRect());
    const below = document.documentElement.clientHeight - row.bottom >= Math.min(hint.offsetHeight + gap, row.top);
    hint.style.top = `${(below ? row.bottom + gap : row.top - gap - hint.offsetHeight) - frame.top}px`;
    hint.style.left = `${onScreen(box.left, hint.offsetWidth) - frame.left}px`;
  };

  const showInView = (mark) => {
    mark?.scrollIntoView({ block: "nearest" });
    show(mark);
  };

  const point = ({ target, clientX, clientY }) => {
    const marks = marksIn(rowOf(target));
    const distances = marks.map((mark) => {
      const { left, right, top, bottom } = mark.getBoundingClientRect();
      return Math.hypot(Math.max(left - clientX, clientX - right, 0), Math.max(top - clientY, clientY - bottom, 0));
    });
    const reach = 22;
    show(Math.min(...distances) <= reach ? marks[nearest(distances, 0)] : undefined);
  };

  const press = (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const marks = marksIn(holder);
    const current = marks.includes(chosen) ? chosen : marks[0];
    if (event.key === "Escape" || !current) return hide();
    const rows = [...new Set(marks.map(rowOf))];
    const inRow = (step) => {
      const row = marksIn(rows[rows.indexOf(rowOf(current)) + step] ?? rowOf(current));
      return row[marksIn(rowOf(current)).indexOf(current)] ?? row.at(-1);
    };
    const at = marks.indexOf(current);
    const moves = { ArrowLeft: marks[at - 1], ArrowRight: marks[at + 1], ArrowUp: inRow(-1), ArrowDown: inRow(1), Home: marks[0], End: marks.at(-1) };
    if (!(event.key in moves)) return;
    event.preventDefault();
    showInView(moves[event.key] ?? current);
  };

  holder.addEventListener("pointerdown", point);
  holder.addEventListener("pointermove", point);
  holder.addEventListener("pointerleave", (event) => event.pointerType === "touch" || hide());
  holder.addEventListener("pointercancel", hide);
  holder.addEventListener("keydown", press);
  holder.addEventListener("focus", () => {
    if (!holder.matches(":focus-visible")) return;
    holder.scrollIntoView({ block: "nearest" });
    showInView(marksIn(holder)[0]);
  });
  holder.addEventListener("blur", hide);
  document.addEventListener("pointerdown", (event) => holder.contains(event.target) || hide());
}


// Shows the data-tip of whatever is pointed at or tapped.
{
  const hint = Object.assign(element("div"), { className: "tip hint", hidden: true, role: "status" });
  document.body.append(hint);

  const show = (event) => {
    const source = event.target.closest("[data-tip]:not(.off)");
    hint.hidden = !source;
    if (!source) return;
    hint.textContent = source.dataset.tip;
    hint.style.left = "0";
    const gap = 8;
    const box = source.getBoundingClientRect();
    const { clientWidth, clientHeight } = document.documentElement;
    const below = box.bottom + gap + hint.offsetHeight < clientHeight;
    hint.style.top = `${Math.max(below ? box.bottom + gap : box.top - gap - hint.offsetHeight, 0)}px`;
    hint.style.left = `${Math.max(Math.min(box.left, clientWidth - hint.offsetWidth - gap), 0)}px`;
  };
  document.addEventListener("pointerover", show);
  document.addEventListener("pointerdown", show);
  document.addEventListener("wheel", () => (hint.hidden = true), { passive: true });
  document.addEventListener("pointercancel", () => (hint.hidden = true));
  document.addEventListener("keydown", () => (hint.hidden = true));
}


// Each run's column is a link. This lets a keyboard follow one, and a finger read one first.
for (const plot of document.querySelectorAll(".plot")) {
  let touched = null;
  let byTouch = false;
  plot.ariaLabel += " Enter opens a run.";
  plot.addEventListener("pointerdown", (event) => (byTouch = event.pointerType === "touch"));
  plot.addEventListener("click", (event) => {
    const link = event.target.closest("a");
    if (byTouch && link !== touched) event.preventDefault();
    touched = link;
  });
  plot.addEventListener("keydown", (event) => {
    const cursor = plot.querySelector(".cursor line");
    if (event.key !== "Enter" || !cursor) return;
    const columns = [...plot.querySelectorAll(".links rect")];
    const share = (node, name) => parseFloat(node.getAttribute(name));
    const middles = columns.map((column) => share(column, "x") + share(column, "width") / 2);
    location.assign(columns[nearest(middles, share(cursor, "x1"))].parentNode.getAttribute("href"));
  });
}

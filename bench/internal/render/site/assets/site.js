
// Lets a mouse, a keyboard and a finger choose a run in a chart, and open its report.
// A column can be 3 px wide, so its link gives way to the read-out and to controls under the chart.
function wireRuns(plot) {
  const { readout } = plot;
  const stops = plot.dataset.stops.split(SEPARATOR).length;
  const links = plot.querySelector(".links");
  // A column of missed runs has no link.
  const runs = new Map([...links.children].map((link) => [Number(link.dataset.column), link]));
  links.remove();

  const step = (text, by) => {
    const button = element("button", text);
    button.addEventListener("click", () => {
      readout.stop = Math.min(Math.max(readout.stop + by, 0), stops - 1);
      readout.show();
    });
    return button;
  };
  const report = element("a");
  const follow = () => {
    const run = runs.get(readout.stop);
    report.hidden = !run;
    if (run) Object.assign(report, { href: run.getAttribute("href"), textContent: `Report of ${run.getAttribute("aria-label")}` });
  };
  const open = () => report.hidden || location.assign(report.href);
  plot.after(Object.assign(element("div", step("‹ Earlier", -1), report, step("Later ›", 1)), { className: "steps" }));
  readout.stop = stops - 1;
  follow();

  let byTouch = false;
  plot.ariaLabel += " Enter opens a run's report.";
  plot.addEventListener("read", follow);
  plot.addEventListener("pointerdown", (event) => (byTouch = event.pointerType === "touch"));
  plot.addEventListener("click", () => byTouch || open());
  plot.addEventListener("keydown", (event) => event.key === "Enter" && open());
}

document.querySelectorAll(".plot").forEach(wireRuns);
document.querySelectorAll(".scripted").forEach((text) => (text.hidden = false));

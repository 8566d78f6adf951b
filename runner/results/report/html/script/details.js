// A closer look at one row: a tooltip with its main figures, and a dialog with every cell.

const tooltip = document.getElementById("tooltip");
const detailsDialog = document.getElementById("details");
let tooltipAnchor = null;

function hideTooltip() {
  tooltip.hidden = true;
  tooltipAnchor?.removeAttribute("aria-describedby");
  tooltipAnchor = null;
}

function placeTooltip() {
  if (!tooltipAnchor) return;
  const gap = 8;
  const anchor = tooltipAnchor.getBoundingClientRect();
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  const left = Math.min(anchor.left + anchor.width / 2 - width / 2, document.documentElement.clientWidth - width - gap);
  const fitsBelow = anchor.bottom + gap + height < innerHeight;
  tooltip.style.left = `${Math.max(gap, left)}px`;
  tooltip.style.top = `${fitsBelow ? anchor.bottom + gap : anchor.top - gap - height}px`;
}

/** The attributes of an element that shows `content()` under the pointer and under the focus. */
function withTooltip(content) {
  const show = (event) => {
    hideTooltip();
    tooltipAnchor = event.currentTarget;
    tooltipAnchor.setAttribute("aria-describedby", tooltip.id);
    fill(tooltip, content()).hidden = false;
    placeTooltip();
  };
  return { onpointerenter: show, onfocus: show, onpointerleave: hideTooltip, onblur: hideTooltip };
}

function resultInBrief(row) {
  const result = results.record(row);
  const error = (metric) => shownError(row, metric) !== null && [metric, formatNumber(shownError(row, metric))];
  const facts = [
    error("rel_l2_err"),
    error("max_ulp"),
    result.diff_count !== null && ["changed", countOf(result.diff_count, "value")],
    result.time_us !== null && ["time", `${formatNumber(result.time_us, 4)} µs on ${result.device}`],
    result.speedup !== null && ["speed-up", `${formatSpeedup(result)} ${marks.at(row, "speed") ?? ""}`],
    marks.at(row, "suspect") && ["suspect timing", marks.at(row, "suspect")],
    result.deterministic === false && ["bits", "vary from run to run"],
  ];
  return [
    el("p", el("code.name", result.variant), " ", statusPill(result.status)),
    el("p.caption", `${result.case}: ${result.output}`),
    definitions(facts.filter(Boolean)),
    result.message && el("p.caption", result.message),
  ];
}

/** The attributes of a mark in a chart that stands for a row of `results`. */
function standsFor(row) {
  const open = () => showDetails(results, row);
  const onkeydown = (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    open();
  };
  return { ...withTooltip(() => resultInBrief(row)), onclick: open, onkeydown };
}

/** Every filled cell of a row, in all its digits, with its column's meaning. */
function showDetails(sheet, row) {
  const title = ["case", "output", "variant", "flag"].map((key) => sheet.at(row, key)).filter(Boolean);
  const cells = sheet.columns
    .filter((column) => column.at(row) !== null)
    .map((column) => [column.key, el("code", String(column.at(row))), el("p.caption", withCode(column.meaning))]);
  fill(
    detailsDialog,
    el(
      "div.toolbar",
      el("h3", { id: "details-title" }, title.join(" · ")),
      button("Close", () => detailsDialog.close()),
    ),
    definitions(cells),
  );
  detailsDialog.showModal();
  hideTooltip();
}

addEventListener("scroll", placeTooltip, true);
addEventListener("keydown", (event) => event.key === "Escape" && hideTooltip());
detailsDialog.addEventListener("click", (event) => event.target === detailsDialog && detailsDialog.close());

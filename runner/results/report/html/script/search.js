// The worst inputs that `search` found, with the error over one or two inputs.

const mapMargin = { top: 12, right: 40, bottom: 44, left: 84 };
const graveHarms = { zero: "a zero in place of a number", unlike_nonfinite: "NaN or infinity", new_nonfinite: "NaN or infinity" };
const cellsBySearch = groupBy(sheets.search_maps.records(), (cell) => cell.search);

/** Cells are evenly spaced, whether their edges are even in value or in bit pattern. */
function cellAxis(cells, side, [start, end]) {
  const count = cells.length;
  const edge = (index) => (index < count ? cells[index][`${side}_from`] : cells.at(-1)[`${side}_to`]);
  const place = (index) => start + ((end - start) * index) / count;
  const marked = range(5).map((step) => Math.round((step * count) / 4));
  const tellsApart = (digits) => new Set(marked.map((index) => formatNumber(edge(index), digits))).size === marked.length;
  const digits = [3, 4, 5, 6].find(tellsApart) ?? 8;
  return { name: cells[0][side], place, ticks: marked.map((index) => [place(index), formatNumber(edge(index), digits)]) };
}

function mapFrame(label, { width, left, right, top, bottom }, x, y, ...marks) {
  return el(
    "svg.plot",
    { viewBox: `0 0 ${width} ${plotHeight}`, role: "img", "aria-label": label },
    x.ticks.map(([at, text]) => [
      el("line.grid", { x1: at, x2: at, y1: top, y2: bottom + 4 }),
      el("text.tick", { x: at, y: bottom + 14 }, text),
    ]),
    y.ticks.map(([at, text]) => [
      el("line.grid", { x1: left - 4, x2: right, y1: at, y2: at }),
      el("text.tick.left", { x: left - 8, y: at }, text),
    ]),
    el("text.tick", { x: (left + right) / 2, y: plotHeight - 9 }, x.name),
    el("text.tick", { transform: `translate(8,${(top + bottom) / 2}) rotate(-90)` }, y.name),
    marks,
  );
}

function shadeLegend(entries) {
  return legend(entries.map(([shade, meaning]) => [el(`span.swatch.${shade}`), meaning]));
}

/** One path for each shade, since a map has thousands of cells. */
function shadedPaths(cells, shadeOf, outline) {
  const tried = range(cells.length).filter((index) => cells[index].worst !== null);
  return [...groupBy(tried, (index) => shadeOf(cells[index]))].map(([shade, indices]) =>
    el("path.cells", { style: `fill: var(--${shade})`, d: indices.map(outline).join("") }),
  );
}

function graveMeaning(cells) {
  return [...new Set(cells.map(({ harm }) => graveHarms[harm]).filter(Boolean))].join(", or ");
}

function errorCurve(cells, metric, box) {
  const x = cellAxis(cells, "x", [box.left, box.right]);
  const errors = errorAxis(cells.map(({ worst }) => worst).filter((worst) => worst !== null), box.top, box.bottom);
  const y = { name: metric, ticks: errors.ticks.map((tick) => [errors.place(tick), formatTick(tick)]) };
  const dot = (index) => `M${x.place(index + 0.5) - 1.5},${errors.place(cells[index].worst) - 1.5}h3v3h-3z`;
  const grave = graveMeaning(cells);
  return [
    mapFrame(`${metric} over ${x.name}`, box, x, y, shadedPaths(cells, ({ harm }) => (graveHarms[harm] ? "worse-5" : "worse-3"), dot)),
    shadeLegend([["worse-3", `the largest ${metric} in each stretch`], ...(grave ? [["worse-5", grave]] : [])]),
  ];
}

function errorMap(cells, metric, box) {
  const side = Math.round(Math.sqrt(cells.length));
  const x = cellAxis(cells.filter((_, index) => index % side === 0), "x", [box.left, box.right]);
  const y = cellAxis(cells.slice(0, side), "y", [box.bottom, box.top]);
  // A few cells near a zero have errors so large that they would leave one shade for all the others.
  const errors = cells.map(({ worst }) => worst).filter((worst) => worst > 0).sort((a, b) => a - b);
  const steps = decadeSteps(errors.slice(0, Math.ceil(0.95 * errors.length))).map((step) => ({ ...step, upTo: step.bound ?? 0 }));
  const isBeyond = ({ worst, harm }) => !graveHarms[harm] && worst > steps.at(-1).upTo;
  const shadeOf = (cell) => (graveHarms[cell.harm] || isBeyond(cell) ? "worse-5" : shadeAmong(steps, cell.worst));
  const gravest = [cells.some(isBeyond) && "more", graveMeaning(cells)].filter(Boolean).join(", or ");
  const square = (index) => {
    const [column, row] = [Math.floor(index / side), index % side];
    return `M${x.place(column)},${y.place(row)}H${x.place(column + 1)}V${y.place(row + 1)}H${x.place(column)}z`;
  };
  const shown = new Set(cells.filter(({ worst }) => worst !== null).map(shadeOf));
  const entries = [...steps.map(({ shade, meaning }) => [shade, meaning]), ["worse-5", gravest]];
  return [
    mapFrame(`${metric} over ${x.name} and ${y.name}`, box, x, y, shadedPaths(cells, shadeOf, square)),
    shadeLegend(entries.filter(([shade]) => shown.has(shade))),
    el("p.caption", `The largest ${metric} met in each cell. A blank cell had no try.`),
  ];
}

function searchPlot(cells, metric) {
  return fittedToWidth(el("div.search-plot"), (width) => {
    const { left, right, top, bottom } = mapMargin;
    const box = { width, left, right: width - right, top, bottom: plotHeight - bottom };
    return (cells[0].y === null ? errorCurve : errorMap)(cells, metric, box);
  });
}

function searchItem(index) {
  const line = sheets.search.record(index);
  const { stale, command } = sheets.search_marks.record(index);
  const hasHarm = line.harm !== null && line.harm !== "none";
  const facts = [
    ["inputs", line.inputs],
    ["in hexadecimal", line.inputs_hex],
    [line.element, line.value],
    ["under the baseline", line.baseline_value],
    ["true value", line.true_value ?? "unknown"],
    ["largest absolute", line.largest_abs > 0 ? `${formatNumber(line.largest_abs, 4)}, at ${line.largest_abs_inputs}` : null],
    ["about as bad", line.sampled > 0 && line.as_bad !== null
      ? `${withSeparators.format(line.as_bad)} of ${countOf(line.sampled, line.status === "proved" ? "input" : "random input")}`
      : null],
  ].filter(([, value]) => value !== null);
  const cells = cellsBySearch.get(index);
  return el(
    "li",
    el("h4", pill(inWords(line.status ?? ""), line.misses || line.status === "failed" ? "bad" : "plain"), ` ${line.case}, under `, el("code", line.variant)),
    stale && el("p.notice", el("strong", "Not current."), " ", stale),
    el("p", line.summary),
    hasHarm &&
      el(
        cells ? "div.columns" : "div",
        el("div.stack", definitions(facts.map(([term, value]) => [term, el("code", value)])), command && copyable(command)),
        cells && searchPlot(cells, line.metric),
      ),
  );
}

function searchSection() {
  const lines = range(sheets.search.rows);
  const isStale = (index) => sheets.search_marks.at(index, "stale") !== null;
  const [current, stale] = [lines.filter((index) => !isStale(index)), lines.filter(isStale)];
  const list = (some) => paged(el("ul.findings"), some, 4, "result", searchItem);
  return section(
    "search",
    "Worst inputs",
    card(
      "Searches",
      current.length > 0 && "The inputs in range that hurt most, of those that were tried.",
      el("div", { id: "searched" }, current.length > 0 && list(current)),
      stale.length > 0 && el("details", el("summary", `Not current: ${countOf(stale.length, "result")}`), list(stale)),
    ),
  );
}

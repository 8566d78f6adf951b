// One heat map: outputs or cases down, variants across.

const mostSettingRows = 10;
const mostColumnsWithText = 9;

const heatSigns = [
  { sign: "!", meaning: "failed", holds: (row) => marks.at(row, "failed") },
  { sign: "?", meaning: "suspect timing", holds: (row, scale) => scale.showsTime && marks.at(row, "suspect") },
  { sign: "×", meaning: "out of tolerance", holds: missesTolerance },
  {
    sign: "~",
    meaning: "varies from run to run",
    holds: (row, scale) => !scale.showsTime && results.at(row, "deterministic") === false,
  },
];

/** `lines` have a name, an output's index and rows; `variants` has a row of each variant or library to show. */
function heatMap(label, lines, variants, scale) {
  const hasText = variants.length <= mostColumnsWithText;
  const line = ({ name, index, rows }) => {
    const byVariant = new Map(rows.map((row) => [results.at(row, "variant"), row]));
    return el(
      "tr",
      el("th", { scope: "row" }, el("a", { href: "#output", onclick: () => showOutput(index) }, name)),
      el("td.baseline", isLibrary(rows[0]) ? noValue : scale.baseline(rows[0])),
      variants.map((variant) => heatCell(byVariant.get(results.at(variant, "variant")), scale, hasText)),
    );
  };
  const table = el(
    `table.heat.${hasText ? "with-text" : ""}`,
    { role: "grid", "aria-label": label, style: `--variants: ${variants.length}`, onkeydown: moveFocusInGrid },
    el("colgroup", el("col.names"), el("col.baselines")),
    el("thead", heatHeader(variants, hasText)),
    el("tbody", lines.map(line)),
  );
  const stops = table.querySelectorAll("tbody :is(a, .cell)");
  stops.forEach((stop, place) => (stop.tabIndex = place === 0 ? 0 : -1));
  return [el("div.scroller", table), heatLegend(table, scale)];
}

function heatCell(row, scale, hasText) {
  if (row === undefined) return el("td.cell.not-run", { "aria-label": "not run" });
  const shade = scale.shade(row);
  const mark = heatSigns.find(({ holds }) => holds(row, scale));
  const spoken = [results.at(row, "variant"), scale.text(row), mark?.meaning].filter(Boolean).join(", ");
  return el(
    `td.cell.${shade ?? "unmeasured"}`,
    { ...standsFor(row), "aria-label": spoken, "data-sign": mark?.sign },
    hasText && shade && scale.text(row),
  );
}

/** Labels are too long to stand above narrow columns, so a dot marks each setting that a variant has. */
function heatHeader(variants, hasText) {
  const settingsOf = (row) => marks.at(row, "settings")?.split("\n") ?? [];
  const compiled = variants.filter((row) => !isLibrary(row));
  const settings = [...groupBy(compiled.flatMap(settingsOf), String)]
    .filter(([, uses]) => uses.length < compiled.length)
    .map(([setting]) => setting);
  const named = (row, rowspan) => {
    const variant = results.at(row, "variant");
    const text = el("span", hasText ? wholeWords(variant) : variant);
    return el("th.variant", { scope: "col", rowspan, title: variant }, text);
  };
  if (hasText || settings.length === 0 || settings.length > mostSettingRows)
    return el("tr", el("td"), el("th.baseline", { scope: "col" }, "baseline"), variants.map((row) => named(row, 1)));

  const dot = (row, setting) =>
    el(`td.dot.${settingsOf(row).includes(setting) ? "on" : ""}`, { title: results.at(row, "variant") });
  return [
    settings.map((setting, place) =>
      el(
        "tr",
        el("th.setting", { scope: "row", colspan: 2, title: setting }, setting),
        variants.map((row) => (isLibrary(row) ? place === 0 && named(row, settings.length + 1) : dot(row, setting))),
      ),
    ),
    el(
      "tr",
      el("td"),
      el("th.baseline", { scope: "col" }, "baseline"),
      el("td.hint", { colspan: compiled.length }, "Each column is a variant, with the settings that its dots mark."),
    ),
  ];
}

/** The whole scale, and those of the rarer shades and signs that the table has. */
function heatLegend(table, scale) {
  const swatch = (shade, sign) => el(`span.swatch.${shade}`, { "data-sign": sign });
  const shows = (selector) => table.querySelector(selector) !== null;
  return legend([
    ...scale.steps
      .filter(({ shade, isRare }) => !isRare || shows(`.${shade}`))
      .map(({ shade, meaning }) => [swatch(shade), meaning]),
    ...(shows(".unmeasured") ? [[swatch("unmeasured"), "not measured"]] : []),
    ...heatSigns
      .filter(({ sign }) => shows(`[data-sign="${sign}"]`))
      .map(({ sign, meaning }) => [swatch("sign", sign), meaning]),
  ]);
}

/** A map is one stop for the Tab key, and the arrow keys move within it. */
function moveFocusInGrid(event) {
  const step = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] }[event.key];
  if (!step) return;
  event.preventDefault();
  const grid = [...event.currentTarget.tBodies[0].rows].map((line) => [...line.querySelectorAll("[tabindex]")]);
  const line = grid.findIndex((stops) => stops.includes(event.target));
  const next = grid[line + step[0]]?.[grid[line].indexOf(event.target) + step[1]];
  if (!next) return;
  for (const stop of grid.flat()) stop.tabIndex = stop === next ? 0 : -1;
  next.focus();
}

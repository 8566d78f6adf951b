// The heat maps of error and speed-up, and the controls that they share.

/** The error scales that this run has figures for, the most telling first. */
function errorScales() {
  const scales = sheets.metrics
    .records()
    .filter(({ metric }) => !results.column(metric).isEmpty)
    .map(({ metric }) => ({ name: metric, make: () => metricScale(metric) }));
  if (marks.column("error_ratio").isEmpty) return scales;
  return [{ name: "error against the baseline's", make: errorRatioScale }, ...scales];
}

function rowsByVariant(rows) {
  return groupBy(rows, (row) => results.at(row, "variant"));
}

/** A row of each variant, and then of each library, that any of `lines` has. */
function variantsIn(lines) {
  const firsts = [...rowsByVariant(lines.flatMap((line) => line.rows)).values()].map(([first]) => first);
  return [...firsts.filter((row) => !isLibrary(row)), ...firsts.filter(isLibrary)];
}

const outputsByCase = groupBy(outputs, (output) => output.caseName);

/** A case's outputs are timed together. A variant's row that is not `ok` stands for the others. */
function casesIn(lines) {
  const telling = (rows) => rows.find((row) => results.at(row, "status") !== "ok") ?? rows[0];
  return [...groupBy(lines, (line) => line.caseName)].map(([name, [{ index }]]) => {
    const rows = outputsByCase.get(name).flatMap((output) => output.rows);
    return { name, index, rows: [...rowsByVariant(rows).values()].map(telling) };
  });
}

function mapsSection() {
  const scales = errorScales();
  const isTimed = !results.column("speedup").isEmpty;
  const [errorMap, speedMap] = [el("div", { id: "error-map" }), el("div", { id: "speed-map" })];
  let matching = outputs;

  const draw = () => {
    const lines = outputPager.page(matching);
    const variants = variantPager.page(variantsIn(lines));
    const map = (label, someLines, scale) => [
      el("p.caption", scale.caption),
      lines.length > 0 ? heatMap(label, someLines, variants, scale) : absence("No case or output has that name."),
    ];
    const scale = scales[scaleMenu.selectedIndex]?.make();
    fill(errorMap, scale ? map("Error", lines, scale) : absence("No row has a result."));
    fill(speedMap, isTimed ? map("Speed-up", casesIn(lines), speedupScale()) : absence("No speed-up was measured."));
  };
  const outputPager = new Pager(24, "output", draw);
  const variantPager = new Pager(36, "variant", draw);
  const scaleMenu = el("select", { onchange: draw }, options(scales.map(({ name }) => [name, name])));
  const search = searchBox("Find cases and outputs", "Find a case or output", (text) => {
    matching = outputs.filter(({ name }) => name.toLowerCase().includes(text.trim().toLowerCase()));
    outputPager.rewind();
    draw();
  });
  draw();
  return section(
    "maps",
    "Every variant at a glance",
    el(
      "div.toolbar",
      scales.length > 0 && labelled("Colour by", scaleMenu),
      search,
      outputPager.node,
      variantPager.node,
    ),
    el("div.stack", card("Error", null, errorMap), card("Speed-up", null, speedMap)),
  );
}

// Error against time for one output, with the best trade-offs numbered.

const mostPoints = 1000;
const plotMargin = { top: 12, right: 16, bottom: 44, left: 62 };
const plotHeight = 320;
/** A logarithmic axis has no place for zero or infinity, so each gets a lane of its own. */
const laneHeight = 30;

/** Variants that share a measurement share a point. The baseline and the best lead. */
function tradeOffPoints(rows, metric) {
  const placeOf = (row) => [isLibrary(row), results.at(row, "time_us"), shownError(row, metric)].join();
  const points = [...groupBy(rows, placeOf).values()].map((same) => {
    const row = same.find((each) => marks.at(each, "trade_off_rank") !== null) ?? same[0];
    const { time_us: time, speedup, speedup_low: low, speedup_high: high } = results.record(row);
    return {
      row,
      others: same.length - 1,
      time,
      // The interval is the speed-up's; here it is drawn around the time, at the same relative width.
      whisker: low > 0 ? [(time * speedup) / high, (time * speedup) / low] : [time, time],
      error: shownError(row, metric),
      rank: marks.at(row, "trade_off_rank"),
      isBaseline: same.some((each) => marks.at(each, "is_baseline")),
    };
  });
  const order = ({ rank, isBaseline }) => rank ?? (isBaseline ? points.length : points.length + 1);
  return points.sort((a, b) => order(a) - order(b));
}

function errorAxis(errors, top, bottom) {
  const [hasZero, hasInfinity] = [errors.includes(0), errors.includes(Infinity)];
  const pixels = [bottom - (hasZero ? laneHeight : 0), top + (hasInfinity ? laneHeight : 0)];
  const axis = logAxis(errors.filter((error) => error > 0 && error < Infinity), 3, pixels, 7);
  const lanes = new Map([[0, bottom - laneHeight / 2], [Infinity, top + laneHeight / 2]]);
  return {
    place: (error) => lanes.get(error) ?? axis.place(error),
    ticks: [...axis.ticks, ...[...lanes.keys()].filter((lane) => errors.includes(lane))],
  };
}

function pointShape({ row, rank, isBaseline }) {
  const tone = missesTolerance(row) ? "bad" : rank === null ? "plain" : "good";
  const shape =
    rank !== null ? [el("circle", { r: 10 }), el("text", rank)]
    : isLibrary(row) ? el("path", { d: "M0,-7L7,0L0,7L-7,0Z" })
    : el("circle", { r: 5 });
  return el(
    `g.shape.${tone}.${marks.at(row, "suspect") ? "suspect" : ""}`,
    isBaseline && el("circle.ring", { r: 14 }),
    shape,
    missesTolerance(row) && el("text.cross", { x: rank === null ? 11 : 16, y: -8 }, "×"),
  );
}

function tradeOffPlot(points, metric, width) {
  const [left, right] = [plotMargin.left, width - plotMargin.right];
  const [top, bottom] = [plotMargin.top, plotHeight - plotMargin.bottom];
  const x = logAxis(points.flatMap(({ whisker }) => whisker), 1.3, [left, right], Math.max(3, Math.floor(width / 80)));
  const y = errorAxis(points.map(({ error }) => error), top, bottom);
  const best = points.filter(({ rank }) => rank !== null);
  const stairs = best.map(({ time, error }, step) =>
    step === 0 ? `M${x.place(time)},${y.place(error)}` : `V${y.place(error)}H${x.place(time)}`,
  );
  const mark = (point) => {
    const [from, to] = point.whisker.map((time) => x.place(time) - x.place(point.time));
    const label = results.at(point.row, "variant");
    const transform = `translate(${x.place(point.time)},${y.place(point.error)})`;
    return el(
      "g.point",
      { ...standsFor(point.row), transform, role: "img", "aria-label": label },
      el("line.whisker", { x1: from, x2: to }),
      pointShape(point),
    );
  };
  return el(
    "svg.plot",
    { viewBox: `0 0 ${width} ${plotHeight}`, role: "group", "aria-label": `${metric} against time` },
    x.ticks.map((tick) => [
      el("line.grid", { x1: x.place(tick), x2: x.place(tick), y1: top, y2: bottom }),
      el("text.tick", { x: x.place(tick), y: bottom + 14 }, formatTick(tick)),
    ]),
    y.ticks.map((tick) => [
      el("line.grid", { x1: left, x2: right, y1: y.place(tick), y2: y.place(tick) }),
      el("text.tick.left", { x: left - 8, y: y.place(tick) }, formatTick(tick)),
    ]),
    el("text.tick", { x: (left + right) / 2, y: plotHeight - 9 }, "time in µs"),
    el("text.tick", { transform: `translate(8,${(top + bottom) / 2}) rotate(-90)` }, metric),
    el("path.stairs", { d: stairs.join("") }),
    points.map(mark).reverse(),
  );
}

function tradeOffLegend(points) {
  const sample = (...shapes) => el("svg.sample", { viewBox: "-10 -10 20 20" }, shapes);
  const has = (test) => points.some(({ row }) => test(row));
  const dot = (classes) => el(`g.shape.${classes}`, el("circle", { r: 5 }));
  return legend(
    [
      [sample(el("g.shape", el("circle.ring", { r: 8 }))), "baseline"],
      [sample(el("line.whisker", { x1: -10, x2: 10 })), "95% interval"],
      has(missesTolerance) && [sample(el("g.shape.bad", el("text.cross", "×"))), "out of tolerance"],
      has(isLibrary) && [sample(el("g.shape.plain", el("path", { d: "M0,-7L7,0L0,7L-7,0Z" }))), "library"],
      has((row) => marks.at(row, "suspect")) && [sample(dot("plain.suspect")), "suspect timing"],
    ].filter(Boolean),
  );
}

/** The errors get the digits that it takes to tell them apart. */
function bestTradeOffs(points) {
  const best = points.filter(({ rank }) => rank !== null);
  const tellsApart = (digits) => new Set(best.map(({ error }) => formatNumber(error, digits))).size === best.length;
  const digits = [3, 4, 5, 6].find(tellsApart) ?? 7;
  const item = ({ row, rank, others, error, time }) =>
    el(
      "li",
      el(`span.rank.${missesTolerance(row) ? "bad" : "good"}`, rank),
      el("button.link", { type: "button", ...standsFor(row) }, el("code", results.at(row, "variant"))),
      others > 0 && el("span.caption", `and ${formatNumber(others)} alike`),
      missesTolerance(row) && statusPill("out_of_tolerance"),
      el("span.figures", `${formatNumber(error, digits)} in ${formatNumber(time, 4)} µs`),
    );
  return paged(el("ol.best"), best, 8, "trade-off", item);
}

function tradeOffCard(output) {
  const title = "Error against time";
  const metric = marks.at(output.rows[0], "trade_off_metric");
  const hasPlace = (row) => results.at(row, "time_us") > 0 && typeof shownError(row, metric) === "number";
  const rows = output.rows.filter(hasPlace);
  if (rows.length === 0) return card(title, null, absence("None of this output's results was timed."));

  // A CPU is often so much slower that it would squeeze every variant into one spot.
  const onDevice = rows.filter((row) => results.at(row, "backend") !== "host");
  let shown = onDevice.length > 0 ? onDevice : rows;
  const draw = (width) => {
    const all = tradeOffPoints(shown, metric);
    const points = all.slice(0, mostPoints);
    return [
      tradeOffPlot(points, metric, width),
      tradeOffLegend(points),
      all.length > mostPoints &&
        el("p.caption", `Only ${formatNumber(mostPoints)} of ${countOf(all.length, "point")} are drawn.`),
      bestTradeOffs(all),
    ];
  };
  const chart = fittedToWidth(el("div", { id: "trade-off" }), draw);
  const showHost = (isOn) => {
    shown = isOn ? rows : onDevice;
    fill(chart, draw(chart.clientWidth));
  };
  return card(
    title,
    "Number 1 is the most accurate variant. Each further number gives up accuracy, and is surely faster.",
    chart,
    shown.length < rows.length && checkbox("Show the CPU's libraries too", false, showHost),
  );
}

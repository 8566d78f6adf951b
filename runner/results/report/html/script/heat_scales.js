// What a heat map's colours mean. Blue is better and orange worse, which the common colour blindnesses keep apart.
// A scale has `steps` of a shade and its meaning; `shade(row)` is null where nothing was measured.

const worseShades = ["worse-1", "worse-2", "worse-3", "worse-4", "worse-5"];

/** The shade of the first step whose limit the value does not pass. */
function shadeAmong(steps, value) {
  return typeof value === "number" ? steps.find(({ upTo }) => value <= upTo).shade : null;
}

function errorRatioScale() {
  const steps = [
    { shade: "better-3", upTo: 0.5, meaning: "≤ 0.5×" },
    { shade: "better-1", upTo: 0.9, meaning: "≤ 0.9×" },
    { shade: "near", upTo: 1.1, meaning: "about equal" },
    { shade: "worse-1", upTo: 2, meaning: "≤ 2×" },
    { shade: "worse-2", upTo: 10, meaning: "≤ 10×" },
    { shade: "worse-3", upTo: 1000, meaning: "≤ 1,000×" },
    { shade: "worse-4", upTo: Number.MAX_VALUE, meaning: "more" },
    { shade: "worse-5", upTo: Infinity, meaning: "∞", isRare: true },
  ];
  // An infinite error must not look harmless because the baseline has it too.
  const ratio = (row) => (shownError(row, "rel_l2_err") === Infinity ? Infinity : marks.at(row, "error_ratio"));
  const isSame = (row) => results.at(row, "diff_count") === 0 && ratio(row) !== Infinity;
  return {
    caption: "Each rel_l2_err as a multiple of the baseline's.",
    steps: [{ shade: "same", meaning: "the baseline's bits" }, ...steps],
    shade: (row) => (isSame(row) ? "same" : shadeAmong(steps, ratio(row))),
    text: (row) => (isSame(row) ? "same bits" : formatRatio(ratio(row))),
    baseline: (row) => formatNumber(shownError(row, "rel_l2_err")),
  };
}

/** Zero, and whole powers of ten over the finite values. The last shade is left for what is worse. */
function decadeSteps(values) {
  const [least, most] = extent(values.filter((value) => value > 0 && Number.isFinite(value)), [1, 1]);
  const [first, last] = [least, most].map((value) => Math.ceil(Math.log10(value)));
  const stride = Math.ceil((last - first + 1) / (worseShades.length - 1));
  const powers = range(Math.ceil((last - first + 1) / stride)).map((step) => first + (step + 1) * stride - 1);
  return [
    { shade: "same", upTo: 0, meaning: "0" },
    ...powers.map((power, step) => ({
      shade: worseShades[step],
      upTo: step === powers.length - 1 ? most : powerOfTen(power),
      bound: powerOfTen(power),
      meaning: `≤ ${formatTick(powerOfTen(power))}`,
    })),
  ];
}

/** Over the run's range, so that a colour means the same on every page of the map. */
function metricScale(metric) {
  const column = results.column(metric);
  const steps = [
    ...decadeSteps(column.values),
    { shade: worseShades.at(-1), upTo: Infinity, meaning: "∞: NaN or infinity disagree", isRare: true },
  ];
  const text = (row) => formatNumber(shownError(row, metric));
  return {
    caption: withCode(column.meaning),
    steps,
    shade: (row) => shadeAmong(steps, shownError(row, metric)),
    text,
    baseline: text,
  };
}

/** Only a difference that its interval bears out gets a colour. */
function speedupScale() {
  const slower = [
    { shade: "worse-4", upTo: 0.5, meaning: "≤ 0.5×" },
    { shade: "worse-3", upTo: 0.8, meaning: "≤ 0.8×" },
    { shade: "worse-2", upTo: 0.95, meaning: "≤ 0.95×" },
    { shade: "worse-1", upTo: Infinity, meaning: "a little slower" },
  ];
  const faster = [
    { shade: "better-1", upTo: 1.05, meaning: "a little faster" },
    { shade: "better-2", upTo: 1.25, meaning: "> 1.05×" },
    { shade: "better-3", upTo: 2, meaning: "> 1.25×" },
    { shade: "better-4", upTo: Infinity, meaning: "> 2×" },
  ];
  const shade = (row) => {
    const speedup = results.at(row, "speedup");
    const verdict = marks.at(row, "speed");
    if (speedup === null) return null;
    const steps = { faster, slower }[verdict];
    return steps ? shadeAmong(steps, speedup) : verdict === "tie" ? "same" : "near";
  };
  const time = (row) => results.at(row, "time_us");
  return {
    caption: "Speed against the baseline's. A tie is a speed-up whose 95% interval holds 1.",
    steps: [
      ...slower,
      { shade: "same", meaning: "tie" },
      ...faster,
      { shade: "near", meaning: "no verdict", isRare: true },
    ],
    shade,
    text: (row) => (results.at(row, "speedup") === null ? noValue : `${formatNearOne(results.at(row, "speedup"))}×`),
    baseline: (row) => (time(row) === null ? noValue : `${formatNumber(time(row))} µs`),
    showsTime: true,
  };
}

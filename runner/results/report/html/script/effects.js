// Each flag's effect on one output: its verdict, and its speed-up with the interval drawn.

const effectMarks = sheets.attribution_marks;
const effectsByOutput = groupBy(range(effectMarks.rows), (row) => effectMarks.at(row, "output_index"));

/** The percentage across at which a speed-up lies, on an axis that has 1 in its middle. */
function speedupAxis(effects) {
  const ratios = effects.flatMap((effect) => [effect.speedup, effect.speedup_low, effect.speedup_high]);
  const distances = ratios.filter((ratio) => ratio > 0).map((ratio) => Math.abs(Math.log(ratio)));
  const reach = Math.max(Math.log(1.1), ...distances);
  return (ratio) => 50 + (47 * Math.log(ratio)) / reach;
}

function intervalBar({ speedup, speedup_low: low, speedup_high: high, speed }, place) {
  const tone = { faster: "good", slower: "bad" }[speed] ?? "plain";
  return el(
    `div.interval.${tone}`,
    low > 0 && el("span.range", { style: `left: ${place(low)}%; right: ${100 - place(high)}%` }),
    speedup > 0 && el("span.estimate", { style: `left: ${place(speedup)}%` }),
  );
}

function effectLine(effect, place) {
  const isIdle = effect.verdict === "no_code_change";
  const pair = !isIdle && effect.to_variant && el("code", wholeWords(`${effect.from_variant} → ${effect.to_variant}`));
  const remarks = [pair, effect.only_with && `only with ${effect.only_with}`, effect.note].filter(Boolean);
  const figure = (label, text) => el("td.number", { "data-label": label }, !isIdle && text);
  return el(
    "tr",
    el("th", { scope: "row" }, el("code.name", effect.flag), el("p.caption", effect.meaning)),
    el(
      "td",
      pill(inWords(effect.verdict), effect.verdict === "changes_result" ? "bad" : "plain"),
      remarks.map((remark) => el("p.caption", remark)),
    ),
    figure("change, ulp", formatNumber(effect.diff_max_ulp)),
    figure("error", formatRatio(effect.error_ratio)),
    place && [
      el("td.drawn", !isIdle && intervalBar(effect, place)),
      figure("speed-up", [formatSpeedup(effect), el("p.caption", effect.speed)]),
    ],
  );
}

function effectsCard(output) {
  const title = "Each flag's effect";
  const effects = (effectsByOutput.get(output.index) ?? []).map((row) => ({
    ...sheets.attribution.record(row),
    ...effectMarks.record(row),
  }));
  if (effects.length === 0) return card(title, null, absence("Only libraries ran, so no flag was tried."));
  const place = effects.some(({ speedup }) => speedup !== null) && speedupAxis(effects);
  const heading = (selector, ...text) => el(selector, { scope: "col" }, text);
  const header = el(
    "tr",
    heading("th", "Flag"),
    heading("th", "Verdict"),
    heading("th.number", "Change, ulp"),
    heading("th.number", "Error"),
    place && [
      heading("th.drawn", el("div", el("span", "slower"), el("span", "faster"))),
      heading("th.number", "Speed-up (95%)"),
    ],
  );
  const lines = effects.map((effect) => effectLine(effect, place));
  return card(
    title,
    "From two variants that differ in that flag alone: an element's largest change, and ratios of error and speed.",
    el("div.scroller", el("table.lined", { id: "effects" }, el("thead", header), el("tbody", lines))),
  );
}

// Causes in the source: diagnoses, and the lines that `blame` found.

function diagnosesCard() {
  const title = "Diagnoses";
  if (sheets.diagnoses.rows === 0) return card(title, null, absence("No cause other than a flag was found."));
  const diagnosis = (row) => {
    const { cause, output, variant, evidence, advice, ...found } = sheets.diagnoses.record(row);
    const { meaning, is_bug: isBug } = sheets.diagnosis_marks.record(row);
    return el(
      "li",
      el("h4", pill(inWords(cause), isBug ? "bad" : "plain"), ` ${found.case}: ${output}: ${meaning}`),
      definitions([["Evidence", evidence], ["What to do", advice], ["Seen under", el("code", variant)]]),
    );
  };
  const list = paged(el("ul.findings"), range(sheets.diagnoses.rows), 6, "cause", diagnosis);
  return card(title, "Causes that are no flag, bugs first.", list);
}

/** The programs of blame.csv, by the prefix of their columns. */
const blamePrograms = [
  ["baseline_", "baseline"],
  ["variant_", "variant"],
  ["", "this line precise"],
  ["mixed_", "all blamed lines precise"],
];

function blameFigures(line, isOnlyLine) {
  const keys = ["rel_l2_err", "max_ulp", "nonfinite_mismatches", "diff_count", "time_us", "speedup"].filter((key) =>
    blamePrograms.some(([prefix]) => line[prefix + key]),
  );
  const program = ([prefix, name]) =>
    el(
      "tr",
      el("th", { scope: "row" }, name),
      keys.map((key) => el("td.number", formatNumber(line[prefix + key], 4))),
    );
  const table = el(
    "table.lined",
    el("thead", el("tr", el("th", line.output), keys.map((key) => el("th.number", { scope: "col" }, key)))),
    el("tbody", blamePrograms.slice(0, isOnlyLine ? -1 : undefined).map(program)),
  );
  return scroller("Error and time", table);
}

function blamedLine(line, isOnlyLine) {
  return el(
    "li",
    el("h4", pill(line.flag, line.stale ? "plain" : "bad"), ` ${line.case}, under `, el("code", line.variant)),
    line.stale && el("p.notice", el("strong", "Not current."), " ", line.stale),
    el(
      "figure.source",
      el("figcaption", line.file ? `${line.file}:${line.line}` : "library code"),
      el("pre", line.source),
    ),
    line.better === "variant" && el("p.caption", "The baseline is the wrong one here: precise means as in the variant."),
    line.line_inferred && el("p.caption", "The compiler moved the code at fault: it is on this line, or feeds it."),
    line.mixes_reproduce === false && el("p.caption", "The mixed programs only approximate the real builds."),
    line.edit && definitions([["What to do", line.edit]]),
    blameFigures(line, isOnlyLine),
  );
}

function blameCard() {
  const lines = sheets.blame.records();
  const search = (line) => `${line.case}\n${line.variant}`;
  const searches = groupBy(lines, search);
  const list = (some) =>
    paged(el("ul.findings"), some, 4, "line", (line) => blamedLine(line, searches.get(search(line)).length === 1));
  const [current, stale] = [lines.filter((line) => !line.stale), lines.filter((line) => line.stale)];
  const { command, problem } = sheets.blame_state.record(0);
  const hint = [
    absence("No line has been blamed in this run.", command && " To find the lines behind the worst change:"),
    command && copyable(command),
  ];
  return card(
    "Lines to blame",
    current.length > 0 && "The fewest lines that must be compiled as in the better build, worst first.",
    problem && el("p.notice", el("strong", "blame.csv cannot be read."), " ", problem),
    el("div", { id: "blamed" }, current.length > 0 ? list(current) : hint),
    stale.length > 0 &&
      el("details", { id: "stale" }, el("summary", `Not current: ${countOf(stale.length, "line")}`), list(stale)),
  );
}

function causesSection() {
  return section("causes", "Causes in the source", el("div.stack", diagnosesCard(), blameCard()));
}

// The source as `trace` saw it, with each line's share of an output's rounding error.

/** A subtraction that cancels is exact, and so has no share, though it is the line to mend. */
const manyBitsLost = 4;

function shareText({ error_share: share, bits_lost: bits }) {
  if (bits === null) return "";
  return share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`;
}

function tracedRows(line, previous) {
  const isAlarming = line.first_nonfinite || line.bits_lost >= manyBitsLost;
  const heading =
    line.file !== previous?.file ? (line.file ?? "code without lines") : line.line > Number(previous.line) + 1 && "…";
  const wide = (...children) => el("tr.aside", el("td", { colspan: 4 }), el("td", children));
  return [
    heading && wide(heading),
    el(
      "tr",
      { title: line.example },
      el("th.number", { scope: "row" }, line.line),
      el("td.number", shareText(line)),
      el("td.heat", line.error_share > 0 && el("span", { style: `width: ${100 * line.error_share}%` })),
      el(`td.number.${isAlarming ? "caveat" : ""}`, line.first_nonfinite ? "NaN / inf" : line.bits_lost?.toFixed(1)),
      el("td", el("code", { style: `margin-left: ${line.indent ?? 0}ch` }, line.source), line.part && [" ", pill(line.part, "plain")]),
    ),
    (isAlarming || line.error_share >= 0.25) && line.example && wide(line.example),
  ];
}

function tracedOutput(lines) {
  const [first] = lines;
  const stale = lines.find((line) => line.stale)?.stale;
  const headings = [el("th.number", "line"), el("th.number", "share"), el("th"), el("th.number", "bits lost"), el("th")];
  const finite = lines.some((line) => line.first_nonfinite) ? " in its finite elements" : "";
  return el(
    "li",
    el("h4", `${first.case}: ${first.output}, under `, el("code", first.variant)),
    stale && el("p.notice", el("strong", "Not current."), " ", stale),
    first.rel_l2_err !== null && el("p", `rel_l2_err is ${formatNumber(first.rel_l2_err, 3)}${finite}.`),
    first.note && el("p.notice", el("strong", "In part."), " Here ", first.note),
    scroller(
      `Lines of ${first.output}`,
      el("table.lined.traced", el("thead", el("tr", headings)), el("tbody", lines.map((line, at) => tracedRows(line, lines[at - 1])))),
    ),
  );
}

function traceSection() {
  const { problem } = sheets.trace_state.record(0);
  const traced = groupBy(sheets.trace.records(), (line) => JSON.stringify([line.case, line.variant, line.output]));
  return section(
    "trace",
    "Rounding by line",
    card(
      "Traced outputs",
      "Each line's share of the output's rounding error, and the correct bits that its results have lost on average.",
      problem && el("p.notice", el("strong", "trace.csv cannot be read."), " ", problem),
      traced.size > 0 && paged(el("ul.findings"), [...traced.values()], 4, "output", tracedOutput),
    ),
  );
}
